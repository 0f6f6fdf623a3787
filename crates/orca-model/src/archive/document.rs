//! Version 2 of the archive format. Whatever is added here must be optional, so that every archive
//! ever written still opens.

use chrono::SubsecRound;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::stand_in;
use crate::reconstruct::Surroundings;
use crate::records::{Feature, Features, Rows, RunHead};
use crate::source::Subject;
use crate::{SourceInfo, Timestamp};

pub(super) const FORMAT: &str = "orca-viz.run-archive";
pub(super) const VERSION: u64 = 2;

/// One run of Orca's, as it stood when it was exported.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(title = "orca-viz run archive")]
pub(super) struct Document {
    pub(super) provenance: Provenance,
    pub(super) run: RunHead,
    #[serde(default)]
    pub(super) surroundings: Surroundings,
    pub(super) records: Rows,
}

/// What wrote the archive, when, and from what.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Provenance {
    #[schemars(extend("const" = FORMAT))]
    pub(super) format: String,
    #[schemars(extend("const" = VERSION))]
    pub(super) version: u64,
    /// A replay judges ages from this time, unless `asOf` is given.
    pub(super) exported_at: Timestamp,
    /// The newest time in the database, if Orca was not running. Nothing is known of any later.
    #[serde(default)]
    pub(super) as_of: Option<Timestamp>,
    #[serde(default)]
    pub(super) tool: String,
    #[serde(default)]
    pub(super) source: Origin,
}

/// The database that the run was read from.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Origin {
    pub(super) schema_version: Option<i64>,
    /// What that database recorded. Without a feature, the absence of a row or value means nothing.
    pub(super) features: Vec<String>,
}

impl Document {
    pub(super) fn of(subject: &Subject, source: &SourceInfo, exported_at: Timestamp) -> Self {
        Self {
            provenance: Provenance {
                format: FORMAT.to_owned(),
                version: VERSION,
                exported_at: exported_at.trunc_subsecs(3),
                as_of: source.as_of.filter(|as_of| *as_of != exported_at),
                tool: concat!("orca-viz ", env!("CARGO_PKG_VERSION")).to_owned(),
                source: Origin::new(source.schema_version, subject.features.iter()),
            },
            run: subject.records.head.clone(),
            surroundings: subject.surroundings.clone(),
            records: subject.records.rows.clone(),
        }
    }

    /// The only way that a document is written, so no credential can be left in one.
    pub(super) fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Written<'a> {
            provenance: &'a Provenance,
            run: Value,
            surroundings: Value,
            records: Value,
        }
        let mut parts = [
            json!(self.run),
            json!(self.surroundings),
            json!(self.records),
        ];
        stand_in::replace_credentials(&mut parts);
        let [run, surroundings, records] = parts;
        let written = Written {
            provenance: &self.provenance,
            run,
            surroundings,
            records,
        };
        serde_json::to_string_pretty(&written).unwrap_or_default() + "\n"
    }

    pub(super) fn features(&self) -> Features {
        let named = |feature: &Feature| {
            self.provenance
                .source
                .features
                .iter()
                .any(|name| name == feature.name())
        };
        Feature::ALL.iter().copied().filter(named).collect()
    }
}

impl Origin {
    pub(super) fn new<'a>(
        schema_version: Option<i64>,
        features: impl Iterator<Item = &'a Feature>,
    ) -> Self {
        Self {
            schema_version,
            features: features.map(|feature| feature.name().to_owned()).collect(),
        }
    }
}
