//! Choosing among the databases on a machine, and each way that a named one can be unusable.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use orca_fixtures::{Era, Fixture, fingerprint};
use orca_model::setup::{Origin, candidates};
use orca_model::{Environment, Error, Liveness, Platform, discover};
use tempfile::TempDir;

struct Home {
    path: PathBuf,
    _directory: TempDir,
}

impl Home {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        Self {
            path: dunce::canonicalize(&directory).unwrap(),
            _directory: directory,
        }
    }

    fn environment(&self) -> Environment {
        Environment::new(Platform::Linux).with_home(&self.path)
    }

    /// An Orca in this directory of the home, last written so many hours ago.
    fn install(&self, directory: &str, hours_ago: u64) -> Fixture {
        let directory = self.path.join(directory);
        fs::create_dir_all(&directory).unwrap();
        let orca = Fixture::create_in(&directory, Era::Runs, chrono::Utc::now());
        let file = File::options().write(true).open(orca.path()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_hours(hours_ago))
            .unwrap();
        orca
    }

    fn refusal(&self, environment: &Environment) -> String {
        let message = discover(environment).unwrap_err().to_string();
        message
            .replace(self.path.to_str().unwrap(), "~")
            .replace('\\', "/")
    }
}

#[test]
fn each_way_of_choosing_outranks_the_one_before() {
    let home = Home::new();
    let mut environment = home.environment();
    let chooses = |environment: &Environment, orca: &Fixture| {
        assert_eq!(discover(environment).unwrap(), orca.path());
        let listed = candidates(environment);
        assert_eq!(listed[0].path, orca.path());
        assert!(listed[0].chosen && listed[1..].iter().all(|other| !other.chosen));
    };
    let app = home.install(".config/orca", 5);
    chooses(&environment, &app);

    let written_later = home.install(".config/orca-dev", 1);
    chooses(&environment, &written_later);

    let running = home.install(".orca", 9);
    running.mark_running();
    chooses(&environment, &running);

    let of_this_terminal = home.install("instance", 20);
    environment = environment.with_variable("ORCA_USER_DATA_PATH", of_this_terminal.dir());
    chooses(&environment, &of_this_terminal);

    let in_variable = home.install("backup", 30);
    environment = environment.with_variable("ORCA_VIZ_DB", in_variable.dir());
    chooses(&environment, &in_variable);

    let in_argument = home.install("copy", 40);
    chooses(&environment.with_database(in_argument.path()), &in_argument);
}

#[test]
fn a_commit_that_is_only_in_the_log_counts_as_a_write_and_looking_changes_nothing() {
    let home = Home::new();
    let app = home.install(".config/orca", 5);
    let _dev = home.install(".config/orca-dev", 1);
    app.keep_wal();
    app.run("Ship it");
    let before = fingerprint(&home.path);
    assert_eq!(discover(&home.environment()).unwrap(), app.path());
    assert_eq!(fingerprint(&home.path), before);
}

#[test]
fn each_platforms_own_place_is_found() {
    for (platform, directory) in [
        (Platform::Linux, ".config/Orca"),
        (Platform::Linux, ".var/app/com.stablyai.orca/config/orca"),
        (Platform::MacOs, "Library/Application Support/orca"),
        (Platform::Windows, "AppData/Roaming/orca"),
    ] {
        let home = Home::new();
        let orca = home.install(directory, 1);
        let found = discover(&Environment::new(platform).with_home(&home.path)).unwrap();
        assert_eq!(found, dunce::canonicalize(orca.path()).unwrap());
    }
}

#[test]
fn a_damaged_default_is_passed_over_and_listed_with_the_reason() {
    let home = Home::new();
    let (app, dev) = (
        home.install(".config/orca", 1),
        home.install(".config/orca-dev", 5),
    );
    app.mark_running();
    fs::write(app.path(), "not SQLite").unwrap();
    let environment = home
        .environment()
        .with_variable("ORCA_USER_DATA_PATH", home.path.join("gone"));
    assert_eq!(discover(&environment).unwrap(), dev.path());

    let mut listed = candidates(&environment);
    listed.retain(|candidate| candidate.exists);
    let [chosen, refused] = &listed[..] else {
        panic!("{listed:#?}");
    };
    assert_eq!(chosen.origin, Origin::DevBuild);
    assert_eq!(chosen.liveness, Some(Liveness::Stopped));
    assert_eq!(chosen.schema_version, Some(29));
    assert_eq!(refused.liveness, Some(Liveness::Running));
    let reason = refused.refused.as_ref().unwrap();
    assert!(reason.ends_with("is not a SQLite database"));
}

#[test]
fn one_file_under_two_names_is_listed_once() {
    let home = Home::new();
    let orca = home.install(".config/orca", 1);
    fs::create_dir(home.path.join(".orca")).unwrap();
    fs::hard_link(orca.path(), home.path.join(".orca/orchestration.db")).unwrap();
    let environment = home
        .environment()
        .with_variable("ORCA_USER_DATA_PATH", orca.dir());
    let mut listed = candidates(&environment);
    listed.retain(|candidate| candidate.exists);
    assert_eq!((listed.len(), listed[0].origin), (1, Origin::OrcaTerminal));
}

#[test]
fn a_named_path_that_fails_is_never_replaced() {
    let home = Home::new();
    let _usable = home.install(".config/orca", 1);
    let absent = home.path.join("absent.db");
    for environment in [
        home.environment().with_database(&absent),
        home.environment().with_variable("ORCA_VIZ_DB", &absent),
    ] {
        assert!(matches!(discover(&environment), Err(Error::Missing { path }) if path == absent));
        let listed = candidates(&environment);
        assert!(listed.iter().all(|candidate| !candidate.chosen));
    }
}

#[test]
fn finding_nothing_lists_every_place() {
    let home = Home::new();
    fs::write(home.install(".orca", 1).path(), "").unwrap();
    insta::assert_snapshot!(home.refusal(&home.environment()), @r"
    found no Orca database; looked for:
      ~/.config/orca/orchestration.db
      ~/.config/Orca/orchestration.db
      ~/.config/orca-dev/orchestration.db
      ~/.orca/orchestration.db is empty
      ~/.var/app/com.stablyai.orca/config/orca/orchestration.db
    ");
}

#[test]
fn each_unusable_file_is_refused_with_its_cause() {
    let home = Home::new();
    let orca = home.install("orca", 1);
    let whole = fs::read(orca.path()).unwrap();
    let refusal = |path: &Path| home.refusal(&home.environment().with_database(path));
    let mut refusals = vec![refusal(&home.path)];
    for (name, content) in [
        ("empty", &[][..]),
        ("archive.json", b"{\"provenance\": {}}"),
        ("cut-in-header", &whole[..50]),
        ("cut-in-half", &whole[..whole.len() / 2]),
        ("cut-in-last-page", &whole[..whole.len() - 1]),
    ] {
        fs::write(home.path.join(name), content).unwrap();
        let refusal = refusal(&home.path.join(name));
        refusals.push(refusal.replace(char::is_numeric, "").replace("  ", " N "));
    }
    for change in [
        "DROP TABLE tasks",
        "CREATE VIEW tasks AS SELECT 1 AS id, 2 AS status",
        "DROP VIEW tasks; CREATE TABLE tasks (key, done)",
    ] {
        orca.sql(change);
        refusals.push(refusal(orca.path()));
    }
    insta::assert_snapshot!(refusals.join("\n"), @r"
    ~/orchestration.db does not exist
    ~/empty is empty
    ~/archive.json is not a SQLite database
    ~/cut-in-header is truncated or damaged (it ends within its header)
    ~/cut-in-half is truncated or damaged (database disk image is malformed)
    ~/cut-in-last-page is truncated or damaged (it has N of its N bytes)
    ~/orca/orchestration.db is not an Orca database: it has no `tasks` table
    ~/orca/orchestration.db is not an Orca database: it has no `tasks` table
    ~/orca/orchestration.db is not an Orca database: it has no `tasks.id` column
    ");
}

#[test]
fn a_server_that_orca_deployed_in_a_shared_home_is_found() {
    let home = Home::new();
    let _backup = home.install(".orca-backup", 1);
    let server = home.install(".orca-3f9c01d2", 5);
    assert_eq!(discover(&home.environment()).unwrap(), server.path());
}
