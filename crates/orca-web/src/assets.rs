//! The scripts and styles, joined and inlined so that a page is one request or one file.
//!
//! The scripts are ES modules, which lets the linter and the type checker see what each one uses.
//! They are joined into one classic script, which can set the theme before the first paint. There
//! they share one scope, so each `import` must fit on one line and no two modules may give one name
//! to different things.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

macro_rules! files {
    ($directory:literal: $($name:literal)*) => {
        [$(include_str!(concat!("../assets/", $directory, "/", $name))),*]
    };
}

/// Every script. Only the last does anything when it loads.
pub(crate) static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let modules = join(&files!("scripts":
        "dom.js" "url.js" "preferences.js" "times.js" "patch.js" "alerts.js" "viewport.js"
        "minimap.js" "selection.js" "dock.js" "highlight.js" "places.js" "focus.js" "page.js"
        "wall.js" "snooze.js" "feed.js" "navigation.js" "clipboard.js" "download.js" "actions.js" "main.js"
    ));
    format!("\"use strict\";{{\n{modules}}}")
});

/// Every style sheet.
pub(crate) static STYLE: LazyLock<String> = LazyLock::new(|| {
    join(&files!("styles":
        "theme.css" "base.css" "shell.css" "rail.css" "findings.css" "graph.css" "timeline.css"
        "dock.css" "pages.css" "now.css" "session.css" "usage.css" "narrow.css"
    ))
});

/// Tells a page that was served by another version to load again.
pub(crate) static BUILD: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{:x}",
        crate::cache::digest((env!("CARGO_PKG_VERSION"), &*SCRIPT, &*STYLE))
    )
});

/// The Content-Security-Policy of a file: it may run these two assets and fetch nothing.
pub(crate) fn file_policy() -> String {
    let [script, style] = [&SCRIPT, &STYLE].map(|asset| STANDARD.encode(Sha256::digest(&**asset)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; \
         img-src data:; base-uri 'none'; form-action 'self'"
    )
}

/// The policy of a served page, which may also ask its own server for updates.
pub(crate) fn served_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        format!(
            "{}; connect-src 'self'; frame-ancestors 'none'",
            file_policy()
        )
    });
    &POLICY
}

/// Leaves out imports, indentation, and comments that have their lines to themselves. Going by
/// lines also drops the carriage returns of a Windows checkout, which a browser would drop before
/// it checked the digest.
fn join(files: &[&str]) -> String {
    let mut in_comment = false;
    let is_code = |line: &&str| {
        if in_comment || line.starts_with("/*") {
            let after = line.split_once("*/").map(|(_, after)| after);
            in_comment = after.is_none();
            return after.is_some_and(|code| !code.is_empty());
        }
        !(line.is_empty() || line.starts_with("//") || line.starts_with("import "))
    };
    let lines = files.iter().flat_map(|file| file.lines());
    let kept = lines.map(str::trim_start).filter(is_code);
    kept.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_styles_stay_within_100_kb() {
        let bytes = SCRIPT.len() + STYLE.len();
        assert!(bytes <= 100_000, "{bytes} bytes");
    }

    #[test]
    fn only_whole_lines_of_comment_are_left_out() {
        let file = "// a\n/**\n * b\n */\n\n  /** c */ (d);\n/* e */\n* { f }";
        assert_eq!(join(&[file]), "/** c */ (d);\n* { f }\n");
    }

    #[test]
    fn nothing_in_them_ends_their_element() {
        for marker in ["</script", "</style", "<!--"] {
            assert!(
                !SCRIPT.contains(marker) && !STYLE.contains(marker),
                "{marker}"
            );
        }
    }
}
