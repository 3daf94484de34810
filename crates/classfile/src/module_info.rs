//! What a `module-info.class` says about its own packages (JVMS 4.7.25 and 4.7.26).

use crate::reader::{Reader, Truncated, counted_rows};
use crate::{ClassFile, Constant};

/// Package names are in internal form.
pub struct ModuleInfo<'a> {
    pub version: Option<&'a str>,
    pub packages: Vec<&'a str>,
    /// The packages that are exported to every module.
    pub exports: Vec<&'a str>,
}

impl ClassFile<'_> {
    /// `None` unless this is a well-formed module declaration that lists all its packages.
    pub fn module_info(&self) -> Option<ModuleInfo<'_>> {
        let package = |index| match self.pool.get(index) {
            Constant::Package(name) => self.pool.try_utf8(name),
            _ => None,
        };
        let (version, exports) =
            version_and_exports(self.attribute(self.attributes, "Module")?).ok()?;
        let packages = counted_rows(self.attribute(self.attributes, "ModulePackages")?);
        Some(ModuleInfo {
            version: self.pool.try_utf8(version),
            packages: packages
                .map(|[index]| package(index))
                .collect::<Option<_>>()?,
            exports: exports.into_iter().map(package).collect::<Option<_>>()?,
        })
    }
}

fn version_and_exports(attribute: &[u8]) -> Result<(u16, Vec<u16>), Truncated> {
    let mut reader = Reader::new(attribute);
    let (_name, _flags, version, _requires) = (
        reader.u16()?,
        reader.u16()?,
        reader.u16()?,
        reader.table(6)?,
    );
    let mut exports = Vec::new();
    for _ in 0..reader.u16()? {
        let (package, _flags, targets) = (reader.u16()?, reader.u16()?, reader.table(2)?);
        exports.extend(targets.is_empty().then_some(package));
    }
    Ok((version, exports))
}
