//! The checks that every request passes, and the headers that every response carries.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::snooze;
use crate::http::{Peer, peer};
use crate::{Config, Error, address, assets};

/// Decides who is answered.
pub(crate) struct Guard {
    bound: IpAddr,
    allowed_hosts: Vec<String>,
    token: String,
    /// Whether a connection from the account that runs the server needs no token.
    trusts_owner: bool,
    /// Cookies ignore ports, so the name holds the port, or two viewers would log each other out.
    cookie_name: String,
}

impl Guard {
    pub(crate) fn new(bound: SocketAddr, config: &Config) -> Result<Self, Error> {
        let token = match config.token.as_ref().or(config.lasting_token.as_ref()) {
            Some(token) if token.is_empty() => return Err(Error::EmptyToken),
            Some(token) => token.clone(),
            None => random_token()?,
        };
        // Behind a proxy, every connection is the proxy's.
        let is_direct = bound.ip().to_canonical().is_loopback() && config.allowed_hosts.is_empty();
        let allowed = |name: &String| {
            host_name(name).ok_or_else(|| Error::InvalidHost { name: name.clone() })
        };
        Ok(Self {
            bound: bound.ip(),
            allowed_hosts: config
                .allowed_hosts
                .iter()
                .map(allowed)
                .collect::<Result<_, _>>()?,
            token,
            trusts_owner: is_direct && config.token.is_none() && peer::can_be_told(bound),
            cookie_name: format!("orca_viz_{}", bound.port()),
        })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    pub(crate) fn trusts_owner(&self) -> bool {
        self.trusts_owner
    }

    async fn is_from_owner(&self, peer: &Peer, headers: &HeaderMap) -> bool {
        let is_forwarded = ["forwarded", "x-forwarded-for"]
            .iter()
            .any(|name| headers.contains_key(*name));
        self.trusts_owner && !is_forwarded && peer.is_owner().await
    }

    /// A web page can point a name of its own at this machine, and would then be allowed to read
    /// the answers. It cannot do that with an address, or with a name that the user chose.
    fn accepts_host(&self, host: &str) -> bool {
        let Some(name) = host_name(host) else {
            return false;
        };
        let is_ours =
            |ip: IpAddr| ip.is_loopback() || ip == self.bound || self.bound.is_unspecified();
        name == "localhost"
            || self.allowed_hosts.contains(&name)
            || name.trim_matches(['[', ']']).parse().is_ok_and(is_ours)
    }

    fn has_token(&self, token: &str, headers: &HeaderMap) -> bool {
        let values = |name| {
            let values = headers.get_all(name).into_iter();
            values.filter_map(|value| str::from_utf8(value.as_bytes()).ok())
        };
        let mut bearers = values(header::AUTHORIZATION).filter_map(|value| value.split_once(' '));
        let mut cookies = values(header::COOKIE).flat_map(|value| value.split(';'));
        let expected_cookie = self.cookie(token);
        bearers.any(|(scheme, given)| scheme.eq_ignore_ascii_case("bearer") && same(given, token))
            || cookies.any(|cookie| same(cookie.trim(), &expected_cookie))
    }

    fn cookie(&self, token: &str) -> String {
        format!("{}={}", self.cookie_name, address::encode(token))
    }

    async fn answer(&self, peer: &Peer, request: Request, next: Next) -> Response {
        let host = request
            .headers()
            .get(header::HOST)
            .and_then(|host| host.to_str().ok());
        if !host.is_some_and(|host| self.accepts_host(host)) {
            let advice = "This host name is not allowed. Start orca-viz with --allow-host NAME.\n";
            return (StatusCode::FORBIDDEN, advice).into_response();
        }
        let is_snooze = request.method() == Method::POST && request.uri().path() == snooze::PATH;
        if !is_snooze && !matches!(*request.method(), Method::GET | Method::HEAD) {
            let allow = [(header::ALLOW, "GET, HEAD")];
            return (
                StatusCode::METHOD_NOT_ALLOWED,
                allow,
                "This route only reads.\n",
            )
                .into_response();
        }
        let token = self.token();
        if let Some((given, location)) = take_token(request.uri())
            && same(&given, token)
        {
            // A cookie goes to every port of this host, so it is given only where it is needed.
            if self.is_from_owner(peer, request.headers()).await {
                return Redirect::to(&location).into_response();
            }
            // `Strict` would withhold the cookie after a link from a chat or a mail.
            // Without an age, a phone would forget it whenever its browser is closed.
            let attributes = "Path=/; HttpOnly; SameSite=Lax; Max-Age=31536000";
            let cookie = format!("{}; {attributes}", self.cookie(token));
            return ([(header::SET_COOKIE, cookie)], Redirect::to(&location)).into_response();
        }
        if self.has_token(token, request.headers())
            || self.is_from_owner(peer, request.headers()).await
        {
            return next.run(request).await;
        }
        let advice = "The token is missing or was refused. Open the address that \
                      `orca-viz url` prints, or send the token as \"Authorization: Bearer TOKEN\".\n";
        (
            StatusCode::UNAUTHORIZED,
            [(header::WWW_AUTHENTICATE, "Bearer")],
            advice,
        )
            .into_response()
    }
}

/// The middleware around every route.
pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = guard.answer(&peer, request, next).await;
    for (name, value) in [
        ("content-security-policy", assets::served_policy()),
        ("cache-control", "no-store"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

/// The name in `name` or `name:port`, in lower case.
fn host_name(host: &str) -> Option<String> {
    let authority: Authority = host.parse().ok().filter(|_| !host.contains(['@', '*']))?;
    Some(authority.host().to_ascii_lowercase()).filter(|name| !name.is_empty())
}

/// The token in a URL, and where to go without it.
fn take_token(uri: &Uri) -> Option<(String, String)> {
    let mut pairs: Vec<(String, String)> = serde_urlencoded::from_str(uri.query()?).ok()?;
    let (_, token) = pairs.extract_if(.., |(name, _)| name == "token").last()?;
    // A browser would read `//host` or `/\host` as another site.
    let path = uri.path().trim_start_matches(['/', '\\']);
    let query = serde_urlencoded::to_string(pairs).ok()?;
    let separator = if query.is_empty() { "" } else { "?" };
    Some((token, format!("/{path}{separator}{query}")))
}

/// Compares digests, so that the time it takes says nothing of how much of a guess was right.
fn same(given: &str, expected: &str) -> bool {
    Sha256::digest(given) == Sha256::digest(expected)
}

fn random_token() -> Result<String, Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| Error::System(std::io::Error::other(error)))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

/// Shows that no other site's page made the request. A browser lets any site send a POST or open a
/// WebSocket, but says which site is asking. A program that is not a browser passes.
pub(super) struct SameOrigin;

impl<S: Sync> FromRequestParts<S> for SameOrigin {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let value = |name: &str| Some(parts.headers.get(name)?.to_str().unwrap_or_default());
        // `Sec-Fetch-Site` stays right behind a proxy that changes `Host`, but is not always sent.
        let is_same = match (value("sec-fetch-site"), value(header::ORIGIN.as_str())) {
            (Some(site), _) => site == "same-origin",
            (None, Some(origin)) => origin
                .split_once("://")
                .zip(value(header::HOST.as_str()))
                .is_some_and(|((_, authority), host)| authority.eq_ignore_ascii_case(host)),
            (None, None) => true,
        };
        let refusal = "This is refused from another site's page.\n";
        is_same
            .then_some(Self)
            .ok_or((StatusCode::FORBIDDEN, refusal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guard(bound: &str) -> Guard {
        Guard::new(bound.parse().unwrap(), &Config::default()).unwrap()
    }

    #[test]
    fn any_address_but_loopback_needs_a_random_token() {
        let (first, second) = (guard("0.0.0.0:1"), guard("192.0.2.7:1"));
        assert!(!first.trusts_owner() && !second.trusts_owner());
        assert_eq!(first.token().len(), 32);
        assert_ne!(first.token(), second.token());
    }

    #[test]
    fn the_bound_address_is_an_accepted_host() {
        assert!(guard("192.0.2.7:1").accepts_host("192.0.2.7:1"));
        assert!(!guard("192.0.2.7:1").accepts_host("192.0.2.8:1"));
        assert!(guard("0.0.0.0:1").accepts_host("192.0.2.8:1"));
        assert!(!guard("0.0.0.0:1").accepts_host("example.org:1"));
    }

    #[test]
    fn the_redirect_stays_on_this_site() {
        let uri = Uri::from_static("//example.org/x?a=1&token=t");
        assert_eq!(
            take_token(&uri),
            Some(("t".into(), "/example.org/x?a=1".into()))
        );
    }
}
