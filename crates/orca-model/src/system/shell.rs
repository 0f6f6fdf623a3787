//! The operating system as a value, so that each platform's rules can be tested on any of them.

use crate::data::{Command, Platform};
use crate::system::text::printable;

impl Command {
    /// The line with a quoted value for each placeholder, unless a value is missing or blank.
    pub fn fill(&self, values: &[impl AsRef<str>]) -> Option<String> {
        let (mut line, mut copied) = (String::new(), 0);
        for (index, placeholder) in self.placeholders.iter().enumerate() {
            let value = values.get(index)?.as_ref().trim();
            if value.is_empty() {
                return None;
            }
            line += self.line.get(copied..placeholder.range.start)?;
            line += &self.platform.flag_with_value(placeholder.flag, value);
            copied = placeholder.range.end;
        }
        Some(line + self.line.get(copied..)?)
    }
}

impl Platform {
    /// The platform this program was built for.
    pub const fn current() -> Self {
        if cfg!(windows) {
            Self::Windows
        } else if cfg!(target_os = "macos") {
            Self::MacOs
        } else {
            Self::Linux
        }
    }

    /// What a person types to start Orca's command line. On Linux, plain `orca` is GNOME's screen
    /// reader.
    pub(crate) fn orca_program(self) -> &'static str {
        match self {
            Self::Linux => "orca-ide",
            Self::MacOs | Self::Windows => "orca",
        }
    }

    /// A flag and its value, which stays one argument on one line whatever it holds.
    pub(crate) fn flag_with_value(self, flag: &str, value: &str) -> String {
        // Orca's CLI would take a separate value that starts with a dash for another flag.
        let shown = printable(value);
        if shown.starts_with('-') {
            self.quote(&format!("{flag}={value}"))
        } else {
            [flag, " ", &self.quote_printable(&shown)].concat()
        }
    }

    /// One word on one line for a POSIX shell or, on Windows, for PowerShell.
    pub(crate) fn quote(self, text: &str) -> String {
        self.quote_printable(&printable(text))
    }

    fn quote_printable(self, text: &str) -> String {
        let text = text.replace(['\n', '\t'], " ");
        match self {
            Self::Linux | Self::MacOs => shlex::try_quote(&text).unwrap_or_default().into_owned(),
            Self::Windows => quote_for_powershell(&text),
        }
    }
}

fn quote_for_powershell(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-:".contains(c);
    if value.starts_with(|c: char| c.is_ascii_alphabetic()) && value.chars().all(is_plain) {
        return value.to_owned();
    }
    powershell_string(value)
}

/// A literal string. Unlike an argument, the value of a variable cannot be a bare word.
pub(crate) fn powershell_string(value: &str) -> String {
    let mut quoted = String::from("'");
    for c in value.chars() {
        match c {
            // PowerShell takes the typographic single quotes for quotes too.
            '\'' | '‘' | '’' | '‚' | '‛' => quoted.extend([c, c]),
            // Windows PowerShell hands this on unescaped, and the program would split at it.
            '"' => quoted.push('”'),
            _ => quoted.push(c),
        }
    }
    // A final backslash would likewise escape the quote that Windows PowerShell adds.
    if value.ends_with('\\') && value.contains(' ') {
        quoted.push(' ');
    }
    quoted + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_sees_one_literal_string() {
        for (value, expected) in [
            ("dispatch:ctx_1a", "dispatch:ctx_1a"),
            ("1kb", "'1kb'"),
            ("", "''"),
            ("it's ’$(calc)’; `n", "'it''s ’’$(calc)’’; `n'"),
            (r#"a" --run "b"#, "'a” --run ”b'"),
            (r"C:\my dir\", r"'C:\my dir\ '"),
        ] {
            assert_eq!(Platform::Windows.quote(value), expected);
        }
    }
}
