//! Who is answered, and what every answer carries.

use orca_fixtures::scenarios;
use orca_fixtures::testing::{assert_has, assert_lacks};
use orca_web::{Config, Error, Server};

use crate::support::{Viewer, open};

const BEARER: (&str, &str) = ("authorization", "Bearer key");

const ROUTES: [&str; 11] = [
    "/",
    "/now",
    "/usage",
    "/sessions/0",
    "/api/sessions",
    "/api/usage",
    "/api/runs",
    "/api/attention",
    "/api/events",
    "/live",
    "/nowhere",
];

#[test]
fn only_loopback_and_allowed_host_names_are_answered() {
    let orca = scenarios::empty();
    let config = Config::default()
        .lasting_token("key")
        .allow_host("Orca.example");
    let viewer = Viewer::start(open(&orca), config);
    for (host, status) in [
        ("localhost", 200),
        ("localhost:9999", 200),
        ("127.0.0.1:1", 200),
        ("[::1]:8080", 200),
        ("orca.example:443", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("other.example@localhost", 403),
        ("192.0.2.7", 403),
    ] {
        for route in ["/", "/api/runs"] {
            let headers = [("host", host), BEARER];
            assert_eq!(viewer.status(route, &headers), status, "{host}");
        }
    }
}

#[test]
fn the_owner_needs_no_token_unless_a_proxy_may_stand_in_between() {
    let orca = scenarios::empty();
    let config = || Config::default().lasting_token("key");
    let direct = Viewer::start(open(&orca), config());
    let proxied = Viewer::start(open(&orca), config().allow_host("orca.example"));
    for (viewer, header, status) in [
        (&direct, ("host", "localhost"), 200),
        (&direct, ("x-forwarded-for", "192.0.2.7"), 401),
        (&direct, ("forwarded", "for=192.0.2.7"), 401),
        (&proxied, ("host", "localhost"), 401),
        (&proxied, ("host", "orca.example"), 401),
    ] {
        for route in ["/now", "/api/attention"] {
            let status_with = |headers| viewer.status(route, headers);
            let headers = [header, BEARER];
            assert_eq!(status_with(&headers[..1]), status, "{header:?}");
            assert_eq!(status_with(&headers), 200, "{header:?}");
        }
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs curl, and root to run it as another account"]
fn another_account_can_neither_read_nor_snooze_without_the_token() {
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65_534;
    let (_orca, source, viewer) =
        crate::snoozing::with_a_gate(Config::default().lasting_token("key"));
    let curl = |path: &str, flags: &[&str]| {
        let mut curl = std::process::Command::new("curl");
        curl.args(["-q", "--noproxy", "*", "-sm", "60", "-w", " %{http_code}"]);
        let output = curl.args(flags).arg(viewer.url(path)).uid(NOBODY).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    for route in ROUTES {
        let answer = curl(route, &[]);
        assert!(
            answer.ends_with(" 401") && answer.contains("orca-viz url"),
            "{route}: {answer}"
        );
    }
    let snooze = serde_json::json!({ "id": source.snapshot().needs()[0].id }).to_string();
    assert!(curl("/snooze", &["--json", &snooze]).ends_with(" 401"));
    assert_eq!(source.snapshot().needs().len(), 1);

    let answer = curl("/api/attention", &["-H", "Authorization: Bearer key"]);
    assert!(
        answer.ends_with(" 200") && answer.contains("Which way?"),
        "{answer}"
    );
}

#[test]
fn only_get_and_head_are_answered() {
    let orca = scenarios::empty();
    let viewer = Viewer::of(&orca);
    for route in ROUTES {
        for method in ["POST", "PUT", "DELETE", "OPTIONS"] {
            let answer = viewer.request(method, route, &[]);
            assert_eq!(answer.status, 405, "{method} {route}");
            assert_eq!(answer.header("allow"), "GET, HEAD", "{method} {route}");
        }
    }
    let head = viewer.request("HEAD", "/", &[]);
    assert_eq!((head.status, head.body.as_str()), (200, ""));
}

#[test]
fn every_answer_is_private_and_cannot_be_framed_or_sniffed() {
    let orca = scenarios::empty();
    let viewer = Viewer::of(&orca);
    for route in ROUTES {
        for host in ["localhost", "other.example"] {
            let headers = [("host", host), ("origin", "http://other.example")];
            let answer = viewer.request("HEAD", route, &headers);
            let policy = answer.header("content-security-policy");
            assert!(
                policy.starts_with("default-src 'none'")
                    && policy.contains("frame-ancestors 'none'")
            );
            assert_lacks(policy, "unsafe");
            assert_eq!(answer.header("x-content-type-options"), "nosniff");
            assert_eq!(answer.header("cache-control"), "no-store");
            assert_eq!(answer.header("access-control-allow-origin"), "");
        }
    }
}

#[test]
fn a_token_is_needed_everywhere_and_becomes_a_cookie() {
    let orca = scenarios::empty();
    let viewer = Viewer::start(open(&orca), Config::default().token("open; sesame"));
    for route in ROUTES {
        assert_eq!(viewer.get(route).status, 401, "{route}");
        let guess = format!("{route}?token=open");
        assert_eq!(viewer.get(&guess).status, 401, "{route}");
    }
    assert_eq!(viewer.printed, viewer.url("/?token=open%3B%20sesame"));

    let first = viewer.get("/now?wall=true&token=open%3B%20sesame");
    assert_eq!(first.status, 303);
    assert_eq!(first.header("location"), "/now?wall=true");
    let (cookie, attributes) = first.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite"));
    for (header, status) in [
        (("cookie", format!("other=1; {cookie}").as_str()), 200),
        (("cookie", format!("{cookie}x").as_str()), 401),
        (("authorization", "Bearer open; sesame"), 200),
        (("authorization", "Bearer open"), 401),
    ] {
        assert_eq!(viewer.status("/api/runs", &[header]), status, "{header:?}");
    }
}

#[test]
fn the_owner_is_given_no_cookie_which_other_ports_would_see() {
    let orca = scenarios::empty();
    let viewer = Viewer::start(open(&orca), Config::default().lasting_token("sesame"));
    let own = viewer.get("/now?token=sesame");
    assert_eq!((own.status, own.header("set-cookie")), (303, ""));
    let by_proxy = [("forwarded", "for=192.0.2.1")];
    let forwarded = viewer.request("GET", "/now?token=sesame", &by_proxy);
    assert_has(forwarded.header("set-cookie"), "sesame");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let orca = scenarios::empty();
    let viewer = Viewer::of(&orca);
    let refusal = |config| Server::bind(open(&orca), config).err().unwrap();
    let anywhere = || Config::default().address(([127, 0, 0, 1], 0).into());
    assert!(matches!(
        refusal(Config::default().address(viewer.address)),
        Error::PortTaken { .. }
    ));
    assert!(matches!(refusal(anywhere().token("")), Error::EmptyToken));
    assert!(matches!(
        refusal(anywhere().allow_host("https://orca.example/")),
        Error::InvalidHost { .. }
    ));
}

#[test]
fn another_site_cannot_open_the_stream_of_a_page() {
    let orca = scenarios::empty();
    let viewer = Viewer::of(&orca);
    let own = viewer.url("");
    for (origin, status) in [
        (own.as_str(), 200),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
    ] {
        let answer = viewer.request("HEAD", "/live", &[("origin", origin)]);
        assert_eq!(answer.status, status, "{origin}");
    }
}
