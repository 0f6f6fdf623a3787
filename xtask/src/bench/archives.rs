//! What a history of 5,000 archives costs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use orca_fixtures::History;

use super::database::{Orca, Size};
use super::starting::time_to_page;
use super::{Bench, Figure, by_program, median};
use crate::drive::{Program, Server, time};
use crate::workspace::output;

const ARCHIVES: usize = 5_000;

pub(super) fn measure(bench: &Bench) -> Result<Vec<Vec<Figure>>> {
    let orca = Orca::write(Size::Usual);
    let directory = tempfile::tempdir()?;
    let count = bench.scaled(ARCHIVES);
    let files = write_archives(&orca, &bench.programs[0], directory.path(), count)?;
    let read_all = || -> Result<u64> {
        let sizes = files.iter().map(|file| Ok(fs::read(file)?.len() as u64));
        sizes.sum()
    };
    let with_history = |program: &Program| {
        let mut command = orca.command(program);
        command.arg("--history").arg(directory.path());
        command
    };
    let list_all = |program: &Program| -> Result<Server> {
        let server = Server::start(&mut with_history(program))?;
        server.wait_for_runs(count + History::USUAL.runs)?;
        Ok(server)
    };
    let (page, run) = (orca.page(), &orca.live.run.id);
    let starts = vec![
        bench.medians("Start to the live run's page, without them", |program| {
            time_to_page(&mut orca.command(program), &page, run)
        })?,
        bench.medians("The same, with them", |program| {
            time_to_page(&mut with_history(program), &page, run)
        })?,
        bench.medians("Start to all listed", |program| time(|| list_all(program)))?,
    ];
    let mut starts = by_program(starts).into_iter();
    bench.each(|program| {
        let server = list_all(program)?;
        let search = median(|| {
            time(|| {
                let page = server.get(&format!("/search?q={}", History::RARE_WORD))?;
                ensure!(page.contains("<mark"), "the search found nothing");
                Ok(())
            })
        })?;
        let mut figures = vec![
            Figure::megabytes("Size of the archives", read_all()?),
            Figure::time("One plain read of them", median(|| time(read_all))?),
        ];
        figures.extend(starts.next().unwrap_or_default());
        figures.push(Figure::time("A search", search));
        Ok(figures)
    })
}

/// Copies of the usual history's finished runs, each under an id of its own.
fn write_archives(
    orca: &Orca,
    program: &Program,
    directory: &Path,
    count: usize,
) -> Result<Vec<PathBuf>> {
    let exported = tempfile::tempdir()?;
    let mut export = orca.command(program);
    output(
        export
            .args(["export", "--all", "--out"])
            .arg(exported.path()),
    )?;
    let mut originals = Vec::new();
    for entry in fs::read_dir(exported.path())? {
        let text = fs::read_to_string(entry?.path())?;
        let archive: serde_json::Value = serde_json::from_str(&text)?;
        let id = archive["run"]["id"].as_str().context("no id")?.to_owned();
        if id != *orca.live.run.id {
            originals.push((id, text));
        }
    }
    let copies = (0..count).zip(originals.iter().cycle());
    copies
        .map(|(number, (id, text))| {
            let path = directory.join(format!("{number}.json"));
            fs::write(&path, text.replace(id, &format!("run_{number:012x}")))?;
            Ok(path)
        })
        .collect()
}
