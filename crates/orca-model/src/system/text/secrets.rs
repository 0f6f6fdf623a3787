//! Masking credentials: keys of well-known shapes, and values whose name or place says what they are.
//!
//! A missed secret leaks, and a false match hides a hash or a line of code that someone needs. So a
//! shape is masked on sight, while a named value has to look like a value and not like code.
//! Every pattern matches as soon as its start does, and is judged afterwards. That keeps the cost
//! linear, and takes in a secret that was clipped.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use regex::Regex;

use super::hints::has_hint;
use super::pattern;
use crate::data::order::Order;

pub(super) const MASK: &str = "[secret redacted]";

/// How much of a value is looked at to judge it, in bytes.
const JUDGED: usize = 200;

static ARE_SHOWN: AtomicBool = AtomicBool::new(false);

/// Stops masking credentials, in all that this process reads from now on. Orca's own capability
/// tokens are still removed.
pub fn show_secrets() {
    ARE_SHOWN.store(true, Ordering::Relaxed);
}

pub(super) fn mask(text: &str) -> Cow<'_, str> {
    if ARE_SHOWN.load(Ordering::Relaxed) {
        return Cow::Borrowed(text);
    }
    let mut secrets = [shaped_keys(text), logins(text), named_values(text)].concat();
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.order_by(|secret| secret.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            masked += &text[done..secret.start];
            masked += MASK;
        }
        done = done.max(secret.end);
    }
    Cow::Owned(masked + &text[done..])
}

fn shaped_keys(text: &str) -> Vec<Range<usize>> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)
              (?: sk-ant- | sk- | xai- | gh[pousr]_ | github_pat_ | glpat- | xox[abeprs]- | xapp-
                | AIza | ya29\. | [rs]k_(?:live|test)_ | whsec_ | npm_ | pypi-AgE | hf_ | tskey-
                | dop_v1_ | AGE-SECRET-KEY- ) (?<key> [A-Za-z0-9_-]* )
            | (?: AKIA | ASIA ) (?<aws> [A-Z0-9]* )
            | (?<jwt> eyJ [A-Za-z0-9_-]* (?: \. [A-Za-z0-9_-]+ )* )
            | hooks\.slack\.com/services/ (?<path> [A-Za-z0-9/]* )
            | -----BEGIN\ [A-Z\ ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?----- (?<pem>
                (?: [\ \t\r\n>] | \\[rn] | [A-Za-z0-9+/=]{16,} | (?:Proc-Type|DEK-Info):\ [A-Z0-9,-]+ )*
                (?: [A-Za-z0-9+/=]{0,15} (?:[\ \r\n>]|\\[rn]){0,40} -----END\ [A-Z\ ]{1,40}----- )? )",
        )
    });
    let found = KEY.captures_iter(text).filter_map(|found| {
        let whole = found.get_match();
        let part = |name| found.name(name).map(|part| part.as_str());
        let is_cut = is_cut_off(&text[whole.end()..]);
        let is_secret = if let Some(key) = part("key") {
            // Too little may be left of a clipped key's last part to judge that alone.
            is_cut && is_random(&key.replace(['-', '_'], ""), 6) && key.contains(char::is_uppercase)
                || is_random(key, if is_cut { 6 } else { 16 })
                || whole.as_str().starts_with("sk-ant-") && key.len() >= 12
        } else if let Some(id) = part("aws") {
            id.len() >= 16 || is_cut && id.len() >= 4 && whole.as_str().starts_with("AKIA")
        } else if let Some(jwt) = part("jwt") {
            jwt.contains(".eyJ") || jwt.starts_with("eyJhbGci") && jwt.len() >= 16
        } else {
            let body = part("pem").or(part("path"))?;
            let mut words = body
                .split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/".contains(letter));
            return words
                .any(|word| word.len() >= 16)
                .then(|| whole.start()..whole.start() + whole.as_str().trim_end().len());
        };
        (is_secret && starts_word(&text[..whole.start()])).then(|| whole.range())
    });
    found.collect()
}

/// Passwords in addresses, in `curl -u`, and what follows the scheme of an authorisation header.
fn logins(text: &str) -> Vec<Range<usize>> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) :// (?<address> [^/\ \t\r\n"'`<>\\]* )
            | \ (?:-u|--user)[\ =]["']? [A-Za-z0-9_.@-]{1,64} : (?<password> [^\ \t\r\n"'`\\]* )
            | (?<header> (?i-u:authorization) \\?["']?\ ?[:=,]\ ?\\?["'`]? )?
              (?i-u:bearer|basic|token|apikey)\ (?<credential> [A-Za-z0-9_.~+/=-]* )"#,
        )
    });
    let found = LOGIN.captures_iter(text).filter_map(|found| {
        if let Some(address) = found.name("address") {
            let (login, is_whole) = address
                .as_str()
                .rsplit_once('@')
                .map_or((address.as_str(), false), |(login, _)| (login, true));
            let (user, password) = login.split_once(':')?;
            let clipped = password.strip_suffix('…').or(password.strip_suffix("..."));
            let password = if is_whole {
                password
            } else {
                clipped.filter(|rest| rest.contains(char::is_alphabetic))?
            };
            let start = address.start() + user.len() + 1;
            return (!is_placeholder(password) && !user.starts_with('['))
                .then_some(start..start + password.len());
        }
        if let Some(password) = found.name("password") {
            let is_secret =
                text.contains("curl ") && password.as_str().contains(char::is_alphabetic);
            return (is_secret && !is_placeholder(password.as_str())).then(|| password.range());
        }
        let credential = found.name("credential")?;
        let is_secret = match found.name("header") {
            Some(_) => {
                credential.len() >= 6
                    && !is_placeholder(credential.as_str())
                    && !is_filler(credential.as_str())
            }
            None => found[0].starts_with("Bearer") && is_random(credential.as_str(), 16),
        };
        is_secret.then(|| credential.range())
    });
    found.collect()
}

/// What is given to a variable, a flag, a key or a header whose name ends in a word for a secret.
fn named_values(text: &str) -> Vec<Range<usize>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) (?<word> (?i-u: secret(?:[_-]?key(?:_base)?)? | token | passw(?:or)?d | passphrase
                | (?:api|access|private|signing|encryption|master|auth)[_-]?key | credentials? | authorization )
                | _PASS | _PWD | _KEY )
              (?<separator> (?:\\?["'])? (?: \ ?:?=\ ? | :\ ? ) | \ ) (?<quote> \\?["'] )?"#,
        )
    });
    let (mut secrets, mut from) = (Vec::new(), 0);
    while let Some(found) = NAME.captures_at(text, from) {
        let (start, value_start) = (found.get_match().start(), found.get_match().end());
        let quote = found.name("quote").map(|quote| quote.as_str());
        let rest = &text[value_start..];
        let before = &text[text.ceil_char_boundary(start.saturating_sub(JUDGED))..start];
        let lead = before.trim_end_matches(|letter: char| {
            letter.is_ascii_alphanumeric() || "_-".contains(letter)
        });
        let assignment = Assignment {
            name: &text[start - (before.len() - lead.len())..start + found["word"].len()],
            follows: lead.chars().next_back(),
            separator: &found["separator"],
            is_quoted: quote.is_some(),
            value: value_in(&rest[..rest.floor_char_boundary(JUDGED)], quote),
            rest,
        };
        from = value_start;
        if assignment.is_secret() {
            from += value_in(rest, quote).len();
            secrets.push(value_start..from);
        }
    }
    secrets
}

/// Whether the value of this key of a JSON object is a secret.
pub(super) fn is_secret_member(name: &str, value: &str) -> bool {
    let line = format!(
        "{}: \"{}",
        &name[name.ceil_char_boundary(name.len().saturating_sub(JUDGED))..],
        &value[..value.floor_char_boundary(JUDGED)]
    );
    !ARE_SHOWN.load(Ordering::Relaxed)
        && has_hint(name)
        && named_values(&line)
            .iter()
            .any(|secret| line[..secret.start].ends_with(": \"") && secret.start <= name.len() + 3)
}

struct Assignment<'a> {
    name: &'a str,
    /// The character in front of the name.
    follows: Option<char>,
    separator: &'a str,
    is_quoted: bool,
    value: &'a str,
    /// The text from the value on.
    rest: &'a str,
}

impl Assignment<'_> {
    fn is_secret(&self) -> bool {
        let Self {
            name,
            separator,
            value,
            ..
        } = *self;
        let lower = name.to_ascii_lowercase();
        let is_flag = name.starts_with("--");
        let is_code = !self.is_quoted && self.rest[value.len()..].starts_with(['(', '[']);
        if is_code
            || is_placeholder(value)
            || is_filler(value)
            || lower.ends_with(&value.to_ascii_lowercase())
        {
            return false;
        }
        let says_secret = [
            "secret",
            "token",
            "pass",
            "pwd",
            "api",
            "access",
            "private",
            "credential",
            "auth",
        ];
        if !says_secret.iter().any(|word| lower.contains(word)) {
            return is_random(value, 20) && value.contains(char::is_uppercase);
        }
        let is_variable = !name.contains(char::is_lowercase);
        let is_password = lower.contains("pass") || lower.contains("secret");
        let has_spaces = value.contains(' ');
        match separator {
            " " if is_flag => {
                self.is_quoted
                    || is_mixed(value) && value.len() >= 6
                    || is_password && value.len() >= 10
            }
            " " => false,
            "=" if is_flag || is_variable || matches!(self.follows, Some('?' | '&' | ';')) => true,
            _ if self.is_quoted => {
                !has_spaces && (is_password || is_variable || is_mixed(value) && value.len() >= 8)
            }
            _ => {
                is_mixed(value)
                    && !is_expression(value)
                    && value.len() >= if is_password { 6 } else { 12 }
            }
        }
    }
}

fn value_in<'a>(text: &'a str, quote: Option<&str>) -> &'a str {
    let is_end = |(at, letter): &(usize, char)| match quote {
        Some(quote) => text[*at..].starts_with(quote) || matches!(letter, '\n' | '…'),
        None => letter.is_whitespace() || "\"'`\\,;&|()[]<>…".contains(*letter),
    };
    let value = &text[..text
        .char_indices()
        .find(is_end)
        .map_or(text.len(), |(at, _)| at)];
    if quote.is_some() {
        value
    } else {
        value.trim_end_matches(['.', '}', ':'])
    }
}

/// Stands for a value that is kept elsewhere: a variable, a template, a path, or a mask.
fn is_placeholder(value: &str) -> bool {
    let is_variable_name = value.contains('_')
        && value
            .chars()
            .all(|letter| letter.is_ascii_uppercase() || letter == '_');
    is_variable_name
        || value.starts_with(['$', '<', '{', '[', '*', '%', '/', '~', '.', '-', '='])
        || !value.contains(char::is_alphanumeric)
}

/// A setting, a short number, or a word that documentation puts where the value goes.
fn is_filler(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let words = [
        "true",
        "false",
        "null",
        "none",
        "undefined",
        "required",
        "string",
        "include",
        "same-origin",
        "omit",
        "token",
        "value",
        "text",
    ];
    words.contains(&lower.as_str())
        || ["your-", "your_", "xxx"]
            .iter()
            .any(|start| lower.starts_with(start))
        || value.len() < 4
        || value.len() <= 6 && value.bytes().all(|byte| byte.is_ascii_digit())
}

/// A member of something, or the name of a type such as `Uint8Array`.
fn is_expression(value: &str) -> bool {
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:[A-Za-z_][A-Za-z0-9_?]{0,23}(?:\.|::)[A-Za-z_]|(?i-u:u?int|bytes|base|sha|utf|oauth)[0-9])",
        )
    });
    EXPRESSION.is_match(value)
}

fn is_mixed(value: &str) -> bool {
    value.contains(|letter: char| letter.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// Whether it has a stretch that no person would choose as a name. Names are words in one case.
fn is_random(key: &str, least: usize) -> bool {
    let is_noise = |part: &str| {
        let has_both_cases =
            part.contains(char::is_lowercase) && part.chars().skip(1).any(char::is_uppercase);
        part.len() >= 20 || part.len() >= least.min(8) && (is_mixed(part) || has_both_cases)
    };
    key.len() >= least && key.split(['-', '_', '.']).any(is_noise)
}

fn is_cut_off(after: &str) -> bool {
    after.is_empty()
        || after.starts_with('…')
        || after.starts_with("...")
        || after.starts_with(" [truncated")
}

/// An escaped line break ends in a letter, but is not part of a word.
fn starts_word(before: &str) -> bool {
    !before.ends_with(|letter: char| letter.is_ascii_alphanumeric())
        || ["\\n", "\\t", "\\r"]
            .iter()
            .any(|escape| before.ends_with(escape))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is in two halves, so that no scanner takes this file for a leak.
    const KEYS: [(&str, &str); 10] = [
        ("sk-ant", "-api03-Zk3vQ9xLm2Pw8RtY5uHs7DcB1nAe"),
        ("sk-proj", "-Zk3vQ9xLm2Pw8RtY5uHs7DcB"),
        ("AKIA", "J4Q7ZK2M5XW3RT6B"),
        ("ghp", "_Zk3vQ9xLm2Pw8RtY5uHs7DcB1nAe4GjF6iOk"),
        ("github_pat", "_11ABCDEFG0Zk3vQ9xLm2Pw_8RtY5uHs"),
        ("xoxb", "-1234567890-Zk3vQ9xLm2Pw8RtY"),
        ("AIza", "SyZk3vQ9xLm2Pw8RtY5uHs7DcB1nAe4GjF6"),
        ("sk_live", "_Zk3vQ9xLm2Pw8RtY5uHs7DcB"),
        ("eyJhbGciOiJIUzI1NiJ9", ".eyJzdWIiOiIxIn0.Zk3vQ9xLm2Pw8RtY"),
        (
            "-----BEGIN OPENSSH PRIVATE",
            " KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\nQ9x=\n-----END OPENSSH PRIVATE KEY-----",
        ),
    ];

    #[test]
    fn a_key_of_a_known_shape_is_masked_whole_or_clipped() {
        for (start, rest) in KEYS {
            let key = format!("{start}{rest}");
            assert_eq!(mask(&format!("use {key} now")), format!("use {MASK} now"));
            let clipped = &key[..key.len() * 2 / 3];
            assert!(
                mask(&format!(r"a\n{clipped}…")).starts_with(&format!(r"a\n{MASK}")),
                "{clipped}"
            );
        }
    }

    #[test]
    fn a_value_is_masked_where_its_name_or_place_says_what_it_is() {
        for (before, secret, after) in [
            ("psql postgres://app:", "password", "@db:5432/shop"),
            ("redis://:", "p@ss", "@cache"),
            ("https://kim:", "hunt", "…"),
            ("curl -u kim:", "hunter", " https://example.org"),
            ("curl -H 'Authorization: Bearer ", "abcdefgh", "' x"),
            (r#"{"Authorization": "Basic "#, "a2ltOmh1bnRlcg==", r#""}"#),
            ("-H \"X-Api-Key: ", "9f8e7d6c5b4a3f2e", "\""),
            ("export DB_PASSWORD=", "swordfish", " && make"),
            ("PGPASSWORD='", "correct horse", "' psql"),
            ("AWS_SECRET_ACCESS_KEY=", "wJalrXUtnFEMI/K7MDENG", ""),
            ("GITHUB_TOKEN=\"", "abcdef", "…"),
            ("STRIPE_KEY=", "Zk3vQ9xLm2Pw8RtY5uHs7DcB", "\n"),
            ("deploy --api-key ", "9f8e7d6c", " --force"),
            ("mysql --password=", "swordfish", " shop"),
            ("GET /hook?id=7&access_token=", "abcdefgh", "&x=1"),
            ("accesskey=", "9f8e7d6c5b4a3f2e", ""),
            ("privatekey: ", "9f8e7d6c5b4a3f2e", ""),
            ("--authkey=", "abcdefgh", ""),
            ("passwd: ", "hunter2", ""),
            ("passphrase: ", "hunter2", ""),
            ("password: ", "hunter2", "\nuser: kim"),
            (r#"{\"client_secret\": \""#, "swordfish", r#"\"}"#),
        ] {
            let text = format!("{before}{secret}{after}");
            assert!(has_hint(&text), "{text}");
            let masked = mask(&text).into_owned();
            assert_eq!(masked, format!("{before}{MASK}{after}"));
            assert_eq!(mask(&masked), masked);
        }
    }

    #[test]
    fn hashes_ids_prose_and_code_stay() {
        for text in [
            "commit 3f9a1c0b7e2d4a6f8b1c3d5e7f9a0b2c4d6e8f01, task_3f9a1c0b7e2d",
            "the risk-assessment-for-q3-2026 task, and sk-learn-compatible-estimators",
            "npm_config_registry and hf_hub_download, in ASIA",
            "Keys start with sk-ant-… or ghp_…",
            "WEBHOOK_SECRET is not set. Pass --token to give one. The token: it expires.",
            "let token = lexer.next_token(); password = request.form2.password",
            "fn login(password: String, secret: Uint8Array, token: Option<Token>)",
            "connect(password=password, token=get_token2(user))",
            "API_KEY=$API_KEY TOKEN=$(cat f) SECRET=<your secret> MAX_TOKEN=4096 PASSWORD=",
            "max_tokens: 1000000, CACHE_KEY=users, password_file: /run/secret1",
            "postgres://app:${PASSWORD}@db http://localhost:4269/x ssh://git@host:22",
            "Authorization: Bearer $TOKEN, or a Bearer token in the header",
            "fetch(url, { credentials: 'include' }); \"password\": \"Password\"",
            "It starts with -----BEGIN PRIVATE KEY----- and goes on",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
