//! Taking apart field and method descriptors (JVMS 4.3) that are known to be well formed.

use crate::{BasicType, Kind};

/// Walks the field descriptors between a method descriptor's parentheses.
#[derive(Clone)]
pub struct Parameters<'a> {
    rest: &'a str,
}

impl<'a> Parameters<'a> {
    /// Skips the remaining parameters. A class name may contain `)`, so searching would not do.
    #[inline]
    pub fn return_type(mut self) -> &'a str {
        while self.next().is_some() {}
        self.rest.get(1..).unwrap_or_default()
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        let element = bytes.iter().position(|&byte| byte != b'[')?;
        let last = match bytes[element] {
            b')' => return None,
            b'L' => memchr::memchr(b';', bytes)?,
            _ => element,
        };
        let (parameter, rest) = self.rest.split_at_checked(last + 1)?;
        self.rest = rest;
        Some(parameter)
    }
}

#[inline]
pub fn parameters(descriptor: &str) -> Parameters<'_> {
    Parameters {
        rest: descriptor.get(1..).unwrap_or_default(),
    }
}

#[inline]
pub fn return_type(descriptor: &str) -> &str {
    parameters(descriptor).return_type()
}

/// The slots that the parameters take, not counting a receiver.
#[inline]
pub fn parameter_slots(descriptor: &str) -> usize {
    parameters(descriptor)
        .map(|parameter| BasicType::of(parameter).slots())
        .sum()
}

/// The kinds of a method's arguments, starting with the receiver unless it is static.
pub fn argument_kinds(descriptor: &str, is_static: bool) -> impl Iterator<Item = Kind> {
    let kinds = parameters(descriptor).filter_map(|parameter| BasicType::of(parameter).kind());
    (!is_static)
        .then_some(Kind::Reference)
        .into_iter()
        .chain(kinds)
}

/// `Lp/C;` becomes `p/C`. An array's descriptor is its class name already.
#[inline]
pub fn class_name(field_descriptor: &str) -> &str {
    field_descriptor
        .strip_prefix('L')
        .and_then(|name| name.strip_suffix(';'))
        .unwrap_or(field_descriptor)
}

/// The inverse of [`class_name`].
pub(crate) fn of_class(class_name: &str) -> String {
    if class_name.starts_with('[') {
        class_name.to_owned()
    } else {
        format!("L{class_name};")
    }
}

/// The type as Java source spells it: `java.lang.String[]`.
pub fn external(field_descriptor: &str) -> String {
    let element = field_descriptor.trim_start_matches('[');
    let name = match BasicType::of(element) {
        BasicType::Reference => class_name(element).replace('/', "."),
        primitive => primitive.name().to_owned(),
    };
    name + &"[]".repeat(field_descriptor.len() - element.len())
}

/// The method as linkage errors spell it: `void p.C.m(int, long)`.
pub fn external_method(class: &str, name: &str, descriptor: &str) -> String {
    let parameters = parameters(descriptor)
        .map(external)
        .collect::<Vec<_>>()
        .join(", ");
    format!(
        "{} {}.{name}({parameters})",
        external(return_type(descriptor)),
        class.replace('/', ".")
    )
}
