//! What a `module-info.class` declares (JVMS 4.7.25 to 4.7.27), with the JDK's own three attributes.
//!
//! The names of packages and classes are in internal form.

use crate::reader::Reader;
use crate::{ClassFile, Constant, ConstantPool};

bitflags::bitflags! {
    /// The flags of a module or of one of its directives, as written.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
    pub struct ModuleFlags: u16 {
        /// Of a module.
        const OPEN = 0x0020;
        /// Of a `requires`.
        const TRANSITIVE = 0x0020;
        const STATIC = 0x0040;
        const SYNTHETIC = 0x1000;
        const MANDATED = 0x8000;
    }
}

pub struct ModuleInfo<'a> {
    pub name: &'a str,
    pub flags: ModuleFlags,
    pub version: Option<&'a str>,
    pub requires: Vec<Requires<'a>>,
    pub exports: Vec<PackageDirective<'a>>,
    pub opens: Vec<PackageDirective<'a>>,
    pub uses: Vec<&'a str>,
    pub provides: Vec<Provides<'a>>,
    /// Empty without a `ModulePackages` attribute.
    pub packages: Vec<&'a str>,
    pub main_class: Option<&'a str>,
    /// The platform that the module is tied to, from `ModuleTarget`.
    pub target: Option<&'a str>,
    /// The flags of `ModuleResolution`.
    pub resolution: Option<u16>,
    pub hashes: Option<ModuleHashes<'a>>,
}

pub struct Requires<'a> {
    pub module: &'a str,
    pub flags: ModuleFlags,
    pub compiled_version: Option<&'a str>,
}

/// An `exports` or an `opens`.
pub struct PackageDirective<'a> {
    pub package: &'a str,
    pub flags: ModuleFlags,
    /// Empty if the directive is for every module.
    pub targets: Vec<&'a str>,
}

pub struct Provides<'a> {
    pub service: &'a str,
    pub providers: Vec<&'a str>,
}

/// The hashes of the modules that were built together with this one.
pub struct ModuleHashes<'a> {
    pub algorithm: &'a str,
    pub by_module: Vec<(&'a str, &'a [u8])>,
}

impl ClassFile<'_> {
    /// `None` unless this is a well-formed module declaration.
    pub fn module_info(&self) -> Option<ModuleInfo<'_>> {
        let attribute = |name| self.attribute(self.attributes, name);
        let cursor = |body| Cursor {
            pool: &self.pool,
            reader: Reader::new(body),
        };
        let mut module = cursor(attribute("Module")?);
        let mut info = ModuleInfo {
            name: module.name()?,
            flags: module.flags()?,
            version: module.optional_text()?,
            requires: module.list(Cursor::requires)?,
            exports: module.list(Cursor::package_directive)?,
            opens: module.list(Cursor::package_directive)?,
            uses: module.list(Cursor::name)?,
            provides: module.list(Cursor::provides)?,
            packages: Vec::new(),
            main_class: None,
            target: None,
            resolution: None,
            hashes: None,
        };
        if let Some(body) = attribute("ModulePackages") {
            info.packages = cursor(body).list(Cursor::name)?;
        }
        if let Some(body) = attribute("ModuleMainClass") {
            info.main_class = Some(cursor(body).name()?);
        }
        if let Some(body) = attribute("ModuleTarget") {
            info.target = cursor(body).optional_text()?;
        }
        if let Some(body) = attribute("ModuleResolution") {
            info.resolution = Some(cursor(body).u16()?);
        }
        if let Some(body) = attribute("ModuleHashes") {
            info.hashes = Some(cursor(body).hashes()?);
        }
        Some(info)
    }
}

/// Reads an attribute's items. Each method gives `None` if the item is cut short or of the wrong type.
struct Cursor<'a> {
    pool: &'a ConstantPool<'a>,
    reader: Reader<'a>,
}

impl<'a> Cursor<'a> {
    fn u16(&mut self) -> Option<u16> {
        self.reader.u16().ok()
    }

    fn flags(&mut self) -> Option<ModuleFlags> {
        self.u16().map(ModuleFlags::from_bits_retain)
    }

    /// The name of a module, a package or a class.
    fn name(&mut self) -> Option<&'a str> {
        match self.pool.get(self.u16()?) {
            Constant::Module(name) | Constant::Package(name) | Constant::Class(name) => {
                self.pool.try_utf8(name)
            }
            _ => None,
        }
    }

    fn optional_text(&mut self) -> Option<Option<&'a str>> {
        match self.u16()? {
            0 => Some(None),
            index => self.pool.try_utf8(index).map(Some),
        }
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = usize::from(self.u16()?);
        // Every item takes two bytes or more, so a false count reserves little.
        let mut items = Vec::with_capacity(count.min(self.reader.rest.len() / 2));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn requires(&mut self) -> Option<Requires<'a>> {
        Some(Requires {
            module: self.name()?,
            flags: self.flags()?,
            compiled_version: self.optional_text()?,
        })
    }

    fn package_directive(&mut self) -> Option<PackageDirective<'a>> {
        Some(PackageDirective {
            package: self.name()?,
            flags: self.flags()?,
            targets: self.list(Cursor::name)?,
        })
    }

    fn provides(&mut self) -> Option<Provides<'a>> {
        Some(Provides {
            service: self.name()?,
            providers: self.list(Cursor::name)?,
        })
    }

    fn hashes(&mut self) -> Option<ModuleHashes<'a>> {
        Some(ModuleHashes {
            algorithm: self.optional_text()??,
            by_module: self.list(|cursor| Some((cursor.name()?, cursor.reader.table(1).ok()?)))?,
        })
    }
}
