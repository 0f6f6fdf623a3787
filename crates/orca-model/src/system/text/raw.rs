//! Output of another program, which can only be read with its credentials removed.

use std::fmt;

use super::redact;

/// Bytes from another program, which may hold capability tokens.
pub(crate) struct RawText(Vec<u8>);

impl RawText {
    /// The text without its tokens. Bytes that are not UTF-8 become U+FFFD.
    pub(crate) fn text(&self) -> String {
        redact(&String::from_utf8_lossy(&self.0)).into_owned()
    }

    /// Parses it as JSON. Every string is redacted first, so neither a field of `T` nor the error
    /// can hold a token.
    #[cfg(any(feature = "live-context", feature = "remote"))]
    pub(crate) fn json<T: serde::de::DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&super::redact_json(&String::from_utf8_lossy(&self.0)))
    }

    /// The bytes as they came, for names that must be exact, such as those of files to open. They
    /// must be redacted before they are shown or stored.
    #[cfg(feature = "ledger")]
    pub(crate) fn into_unredacted(self) -> Vec<u8> {
        self.0
    }
}

impl From<Vec<u8>> for RawText {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl fmt::Debug for RawText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawText({} bytes)", self.0.len())
    }
}

#[cfg(all(test, any(feature = "live-context", feature = "remote")))]
mod tests {
    use super::*;

    #[test]
    fn an_error_about_json_quotes_no_token() {
        let json = r#""dcap_0123456789abcdefghijABCDEFGHIJ_-0123456789x""#;
        let error = RawText::from(json.as_bytes().to_vec()).json::<u32>();
        let error = error.unwrap_err().to_string();
        assert!(error.contains("[capability redacted]"), "{error}");
    }
}
