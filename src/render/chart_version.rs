//! Which chart a unit installs.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChartVersion {
    pub name: String,
    /// That of the chart, or else what the files ask for, which may be a range or empty.
    pub version: String,
    /// Empty unless the chart is at hand and names one.
    pub app_version: String,
}

impl ChartVersion {
    pub fn requested(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned(), app_version: String::new() }
    }
}
