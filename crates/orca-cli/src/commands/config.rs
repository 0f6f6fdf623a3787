//! `orca-viz config`.

use anyhow::Result;
use orca_model::present::{Column, Table, Text};
use serde_json::{Value, json};

use crate::args::{GlobalArgs, PageArgs};
use crate::output::Output;
use crate::settings::{Model, Origin, Setting, Shape};

/// Print the settings in force, and where each came from
///
/// config.toml holds any lasting flag under its long name, such as `port = 8080` or
/// `ignore-rule = ["run-idle"]`, and prices and context windows for models. It is in ORCA_VIZ_HOME,
/// or else in your configuration directory. Flags beat variables, which beat the file. Secrets are
/// not printed.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    _page: PageArgs,
}

pub(super) fn run(global: &GlobalArgs, out: &mut Output) -> Result<()> {
    let settings = &global.settings;
    let path = settings
        .path
        .as_ref()
        .map(|path| path.display().to_string());
    let exists = settings.path.as_ref().is_some_and(|path| path.exists());
    if global.json {
        let all = Vec::from_iter(settings.in_force.iter().map(as_json));
        let models = Vec::from_iter(settings.models.iter().map(model_as_json));
        let body = json!({"path": path, "exists": exists, "settings": all, "models": models});
        return out.json_without_source(body);
    }
    if let Some(path) = path {
        let absent = if exists { "" } else { " (there is none yet)" };
        out.line(Text::muted("File  ").then(path).then(Text::muted(absent)))?;
        out.gap()?;
    }
    let columns = [
        Column::new("setting"),
        Column::new("from"),
        Column::new("value").wrapping(),
    ];
    let flags = settings.in_force.iter().map(|setting| {
        let (name, values) = (setting.key.name, shown(setting).join(", "));
        [name, &setting.origin.to_string(), &values].map(|cell| match setting.origin {
            Origin::Default => Text::quote(cell).dim(),
            _ => cell.into(),
        })
    });
    let models = settings.models.iter().map(|model| {
        let values = model
            .values()
            .map(|(name, value)| format!("{name} = {value}"));
        [
            format!("models.{}", model.name).into(),
            Origin::File { line: model.line }.to_string().into(),
            Text::joined(", ", values),
        ]
    });
    out.table(Table::new(columns, flags.chain(models)))
}

fn shown(setting: &Setting) -> Vec<&str> {
    if setting.key.is_secret() {
        return vec!["(hidden)"; setting.values.len()];
    }
    setting.values.iter().map(String::as_str).collect()
}

fn as_json(setting: &Setting) -> Value {
    let values = shown(setting);
    let value = match setting.shape {
        Shape::Switch => json!(values == ["true"]),
        Shape::Single => json!(values.first()),
        Shape::List => json!(values),
    };
    let (from, variable, line) = match &setting.origin {
        Origin::Flag => ("flag", None, None),
        Origin::Variable(name) => ("variable", Some(name), None),
        Origin::File { line } => ("file", None, Some(line)),
        Origin::Default => ("default", None, None),
    };
    json!({"key": setting.key.name, "value": value, "from": from, "variable": variable, "line": line})
}

fn model_as_json(model: &Model) -> Value {
    let settings = &model.settings;
    json!({
        "name": model.name, "line": model.line, "context_window": settings.context_window,
        "input": settings.input, "output": settings.output, "cache_read": settings.cache_read,
        "cache_write": settings.cache_write, "cache_write_1h": settings.cache_write_1h,
    })
}
