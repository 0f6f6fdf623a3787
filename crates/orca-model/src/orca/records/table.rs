//! The one declaration of a table, from which its `SELECT`, its decoding and its notices follow.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::{FixedState, FoldHasher};
use rusqlite::types::ValueRef;

use super::{DataFault, Feature};

/// A row type, declared with [`table!`].
pub(crate) trait OrcaTable: Sized {
    const NAME: &'static str;
    /// In the order that [`decode`](Self::decode) expects them: after the rowid, and before one
    /// number for the lengths of the long texts.
    const COLUMNS: &'static [TableColumn];
    /// The columns without which a row means nothing.
    const KEYS: &'static [&'static str];
    /// Which rows are read at all, as SQL.
    const FILTER: &'static str;
    const DECLARED: Declared = Declared {
        name: Self::NAME,
        columns: Self::COLUMNS,
        keys: Self::KEYS,
        filter: Self::FILTER,
    };

    /// `present` has a bit for each column that exists: NULL in any other is no flaw.
    fn decode(row: &rusqlite::Row<'_>, present: u32) -> rusqlite::Result<Self>;

    /// Where the row stands in its table. Times tie, so this is what orders rows.
    fn rowid(&self) -> i64;

    /// A hash of the row's short cells, and of the lengths of its long texts. Orca edits rows in
    /// place, and marks none as changed.
    fn version(&self) -> u64;

    /// A bit for each column whose cell could not be read.
    fn flaws(&self) -> u32;

    /// Puts back what serialising the row left out.
    #[cfg(feature = "remote")]
    fn restore(&mut self, rowid: i64, flaws: u32);

    /// Reports each unreadable cell and each unknown value.
    fn faults(&self, report: &mut dyn FnMut(&TableColumn, DataFault));
}

/// The constants of a [`OrcaTable`] as a value, so that what needs only them is compiled once.
pub(crate) struct Declared {
    pub(crate) name: &'static str,
    pub(crate) columns: &'static [TableColumn],
    pub(crate) keys: &'static [&'static str],
    pub(crate) filter: &'static str,
}

impl Declared {
    /// The columns that have a bit in a row's [flaws](OrcaTable::flaws).
    pub(crate) fn flawed_columns(&self, flaws: u32) -> impl Iterator<Item = &'static TableColumn> {
        let columns = if flaws == 0 { &[] } else { self.columns };
        let numbered = columns.iter().zip(0..);
        numbered.filter_map(move |(column, bit)| (flaws >> bit & 1 == 1).then_some(column))
    }

    /// `unknown` has an item for each column.
    pub(super) fn faults(
        &self,
        flaws: u32,
        unknown: &[Option<&str>],
        report: &mut dyn FnMut(&TableColumn, DataFault),
    ) {
        for column in self.flawed_columns(flaws) {
            report(column, DataFault::UnreadableCell(self.name, column.name));
        }
        for (column, value) in self.columns.iter().zip(unknown) {
            if let Some(value) = *value {
                report(
                    column,
                    DataFault::UnknownValue(self.name, column.name, value.into()),
                );
            }
        }
    }
}

/// Works out a [`OrcaTable::version`] from cells.
pub(crate) struct RowVersion(FoldHasher<'static>);

impl RowVersion {
    pub(crate) fn new() -> Self {
        static STATE: FixedState = FixedState::with_seed(0);
        Self(STATE.build_hasher())
    }

    pub(crate) fn add(&mut self, cell: ValueRef<'_>) {
        match cell {
            ValueRef::Null => self.0.write_u8(0),
            ValueRef::Integer(number) => self.0.write_i64(number),
            ValueRef::Real(number) => self.0.write_u64(number.to_bits()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.hash(&mut self.0),
        }
    }

    pub(crate) fn finish(&self) -> u64 {
        self.0.finish()
    }
}

/// A table whose rows each belong to one run.
pub(crate) trait Owned: OrcaTable {
    const OWNER: Owner;
    const OWNER_COLUMN: &'static str;

    fn owner_id(&self) -> Option<&str>;
}

/// A table whose rows can be recognised in another read, after Orca has changed them.
pub(crate) trait Identified {
    /// Made only of fields that never change and that an archive holds, so never of the rowid.
    fn identity(&self) -> String;
}

/// What a row names that leads to its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Run,
    Task,
    Attempt,
    /// An attempt in another server's database.
    Elsewhere,
}

/// One column that is read.
#[derive(Debug)]
pub(crate) struct TableColumn {
    pub(crate) name: &'static str,
    /// What is lost without it.
    pub(crate) feature: Feature,
    /// What to select in its place while long texts are not wanted.
    pub(crate) brief: Option<&'static str>,
}

/// Declares a row type. A field is named after its column, unless `as` says otherwise, and names
/// the feature that it serves. Fields under `plus` are not columns. `identity` implements
/// [`Identified`], which every table of a run needs.
macro_rules! table {
    (
        $(#[$meta:meta])*
        $row:ident from $name:literal $(where $filter:literal)?,
        keyed by [$($key:literal),*] $(, of $owner:ident($owner_field:ident))? {
            $(
                $(#[$field_meta:meta])*
                $field:ident $(as $column:literal)?: $type:ty => $feature:ident
                $(, brief $brief:literal)?;
            )*
        }
        $(plus { $($(#[$extra_meta:meta])* $extra:ident: $extra_type:ty;)* })?
        $(identity |$this:ident| $identity:expr)?
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default)]
        pub(crate) struct $row {
            $($(#[$field_meta])* $(#[serde(rename = $column)])? pub(crate) $field: $type,)*
            $($($(#[$extra_meta])* pub(crate) $extra: $extra_type,)*)?
            #[serde(skip)]
            pub(crate) rowid: i64,
            #[serde(skip)]
            pub(crate) version: u64,
            #[serde(skip)]
            pub(crate) flaws: u32,
        }

        impl $crate::orca::records::OrcaTable for $row {
            const NAME: &'static str = $name;
            const COLUMNS: &'static [$crate::orca::records::TableColumn] = &[$($crate::orca::records::TableColumn {
                name: [$($column,)? stringify!($field)][0],
                feature: $crate::orca::records::Feature::$feature,
                brief: [$(Some($brief),)? None][0],
            }),*];
            const KEYS: &'static [&'static str] = &[$($key),*];
            const FILTER: &'static str = [$($filter,)? "1"][0];

            fn decode(row: &rusqlite::Row<'_>, present: u32) -> rusqlite::Result<Self> {
                let (mut index, mut flaws) = (0, 0);
                let mut version = $crate::orca::records::RowVersion::new();
                $(
                    let cell = row.get_ref(index + 1)?;
                    if Self::COLUMNS[index].brief.is_none() {
                        version.add(cell);
                    }
                    let ($field, sound) = $crate::orca::records::RowField::decode(cell);
                    flaws |= u32::from(!sound) << index;
                    index += 1;
                )*
                version.add(row.get_ref(index + 1)?);
                Ok(Self {
                    $($field,)*
                    $($($extra: Default::default(),)*)?
                    rowid: row.get::<_, Option<i64>>(0)?.unwrap_or_default(),
                    version: version.finish(),
                    flaws: flaws & present,
                })
            }

            fn rowid(&self) -> i64 {
                self.rowid
            }

            fn version(&self) -> u64 {
                self.version
            }

            fn flaws(&self) -> u32 {
                self.flaws
            }

            #[cfg(feature = "remote")]
            fn restore(&mut self, rowid: i64, flaws: u32) {
                (self.rowid, self.flaws) = (rowid, flaws);
            }

            fn faults(
                &self,
                report: &mut dyn FnMut(&$crate::orca::records::TableColumn, $crate::orca::records::DataFault),
            ) {
                let unknown = [$($crate::orca::records::RowField::unknown_value(&self.$field)),*];
                if self.flaws != 0 || unknown.iter().any(Option::is_some) {
                    Self::DECLARED.faults(self.flaws, &unknown, report);
                }
            }
        }

        $(impl $crate::orca::records::Owned for $row {
            const OWNER: $crate::orca::records::Owner = $crate::orca::records::Owner::$owner;
            const OWNER_COLUMN: &'static str = stringify!($owner_field);

            fn owner_id(&self) -> Option<&str> {
                Some(self.$owner_field.as_str()).filter(|id| !id.is_empty())
            }
        })?

        $(impl $crate::orca::records::Identified for $row {
            fn identity(&self) -> String {
                let $this = self;
                $identity.to_string()
            }
        })?
    };
}

pub(crate) use table;
