//! A page as a whole HTML document, served or saved.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use orca_model::{Archive, Options};
use serde_json::json;

use crate::address::{Route, RunQuery};
use crate::assets;
use crate::fragment::Digests;
use crate::view::{Delivery, Page, PageMemory, Renderer};

/// An archived run as one HTML file, which opens from disk and makes no request.
///
/// # Errors
/// If the run cannot be read from the archive.
pub fn export_html(archive: &Archive, options: Options) -> Result<String, orca_model::Error> {
    let source = archive.replay(options);
    // A page would only describe this failure, and then be saved as if it were the run.
    source.run(archive.run_id())?;
    let run = Some(archive.run_id().to_string());
    let address = Route::Run(RunQuery {
        run,
        ..RunQuery::default()
    });
    let page = Renderer::for_file(source).render(&address.into(), &mut PageMemory::default(), None);
    Ok(render(&page).into_string())
}

pub(crate) fn render(page: &Page) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                @if page.delivery == Delivery::File {
                    meta http-equiv="Content-Security-Policy" content=(assets::file_policy());
                    meta name="referrer" content="no-referrer";
                }
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (page.state.title) }
                // Without an icon, a browser asks for one. The script draws the real one.
                link rel="icon" href="data:,";
                style { (PreEscaped(&*assets::STYLE)) }
                script { (PreEscaped(&*assets::SCRIPT)) }
            }
            body {
                noscript { "Times, selection and live updates need JavaScript." }
                (page.frame.expand())
                (page.help)
                div #toast role="status" {}
                script #start type="application/json" { (start(page)) }
            }
        }
    }
}

/// What the script needs to take the page over.
fn start(page: &Page) -> Markup {
    let embedded = (!page.variants.is_empty()).then(|| {
        let fragments = page.frame.changed_since(&Digests::default());
        json!({ "variants": page.variants, "fragments": fragments })
    });
    let start = json!({
        "delivery": page.delivery,
        "build": *assets::BUILD,
        "state": page.state,
        "embedded": embedded,
    });
    // Only `</` and `<!` can end a script element or change how its end is found.
    PreEscaped(
        start
            .to_string()
            .replace("</", r"<\/")
            .replace("<!", r"\u003c!"),
    )
}
