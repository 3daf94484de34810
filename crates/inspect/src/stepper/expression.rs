//! What `print` and `layout` take: a variable, `#number` or `Class.static`, then `.field` and `[index]`.

use anyhow::{Context, Result, bail, ensure};
use classfile::BasicType;
use interpreter::{FrameView, SlotView};
use runtime::{Class, Object, Thread};

use crate::datum::Datum;
use crate::listing::Listing;
use crate::pattern::Pattern;
use crate::{contents, program, tables};

/// Keeps the recursion shallow.
const LONGEST: usize = 500;

pub fn class_named(cx: &Thread, name: &str) -> Option<&'static Class> {
    let pattern = Pattern::new(name);
    program::classes(cx)
        .filter(|class| pattern.names_class(class))
        .min_by_key(|class| !program::is_own(class))
}

/// Where names are looked up.
pub struct Scope<'a> {
    pub cx: &'a Thread,
    pub view: Option<FrameView<'a>>,
}

impl<'a> Scope<'a> {
    pub fn evaluate(&self, text: &str) -> Result<Datum<'a>> {
        ensure!(
            text.len() <= LONGEST,
            "a value may be {LONGEST} characters long at most."
        );
        let is_name = |c: char| c.is_alphanumeric() || "_$#.[]".contains(c);
        ensure!(
            text.chars().all(is_name),
            "only .field and [index] can follow a name, since no Java code runs here."
        );
        self.value(text)
    }

    /// The object that `layout` is to show. A class, or a static that holds no object, stands for the
    /// class's mirror.
    pub fn object_to_lay_out(&self, text: &str) -> Result<Object<'a>> {
        let value = self.evaluate(text);
        if let Ok(Some(object)) = value.as_ref().map(|value| value.object()) {
            return Ok(object);
        }
        let class = match text.rsplit_once('.') {
            _ if value.is_err() => class_named(self.cx, text),
            Some((owner, name)) => {
                class_named(self.cx, owner).filter(|it| it.field_named(name).is_some())
            }
            None => None,
        };
        match class {
            Some(class) => Ok(self.cx.get(class.mirror(self.cx))),
            None => value?
                .object()
                .context("that is not an object. For a static, give its class."),
        }
    }

    /// Takes the text apart from its end.
    fn value(&self, text: &str) -> Result<Datum<'a>> {
        ensure!(
            !text.is_empty(),
            "which value? Write a variable, #object or Class.static."
        );
        let object = |text| {
            self.value(text)?
                .object()
                .with_context(|| format!("{text} is null, or not an object."))
        };
        let mut depth = 0;
        let split = text.rfind(|c| {
            depth += i32::from(c == ']') - i32::from(c == '[');
            depth == 0 && matches!(c, '.' | '[')
        });
        let Some((base, suffix)) = split.map(|at| text.split_at(at)) else {
            return self.name(text);
        };
        if let Some(index) = suffix
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            let variable = || {
                self.value(index)?
                    .int()
                    .with_context(|| format!("{index} is not an int."))
            };
            let position: i64 = index.parse().or_else(|_| variable().map(i64::from))?;
            let (holder, position) = (
                object(base)?,
                usize::try_from(position).unwrap_or(usize::MAX),
            );
            let found = match holder.class().is_array() {
                true if position >= holder.length() => None,
                true => Some(Datum::element(self.cx, holder, position)),
                false => contents::items(self.cx, holder)
                    .with_context(|| format!("{base} is no array or collection."))?
                    .nth(position)
                    .map(|(key, value)| value.unwrap_or(key)),
            };
            return found.with_context(|| format!("{base} has no element {index}."));
        }
        let name = &suffix[1..];
        match object(base) {
            Ok(array) if array.class().is_array() && name == "length" => {
                Ok(Datum(SlotView::Int(array.length() as i32), BasicType::Int))
            }
            Ok(object) => Datum::named(self.cx, object, name)
                .or_else(|| self.static_field(object.class(), name))
                .with_context(|| format!("{} has no field {name}.", object.class())),
            Err(error) => match class_named(self.cx, base) {
                Some(class) if name == "class" => Ok(self.cx.get(class.mirror(self.cx)).into()),
                Some(class) => self
                    .static_field(class, name)
                    .with_context(|| format!("{class} has no static field {name}.")),
                None => Err(error),
            },
        }
    }

    /// In the class or the nearest of its supertypes, interfaces included.
    fn static_field(&self, class: &'static Class, name: &str) -> Option<Datum<'a>> {
        let (mut supertypes, mut next) = (vec![class], 0);
        while let Some(&class) = supertypes.get(next) {
            if let Some(field) = class.field_named(name).filter(|field| field.is_static()) {
                return Some(Datum::static_field(self.cx, field));
            }
            for supertype in class.interfaces.iter().copied().chain(class.superclass) {
                if !supertypes.contains(&supertype) {
                    supertypes.push(supertype);
                }
            }
            next += 1;
        }
        None
    }

    fn static_of_enclosing(&self, class: &Class, name: &str) -> Option<Datum<'a>> {
        let ends = class.name.rmatch_indices('$');
        let mut enclosing = ends.filter_map(|(end, _)| class.loader.find(&class.name[..end]));
        enclosing.find_map(|class| self.static_field(class, name))
    }

    fn name(&self, name: &str) -> Result<Datum<'a>> {
        if let Some((_, number)) = name.split_once('#') {
            let object = number
                .parse()
                .ok()
                .and_then(|number| tables::numbered(self.cx, number));
            return object.map(Datum::from).with_context(|| {
                format!("there is no object #{number}, or it has been collected.")
            });
        }
        let FrameView { frame, locals, .. } =
            self.view.as_ref().context("no frame is selected.")?;
        let variables = super::frames::variables(*frame, locals);
        let slot = variables.iter().position(|(other, _)| other == name);
        let slot = slot.or_else(|| name.strip_prefix("local").unwrap_or(name).parse().ok());
        let local = slot
            .and_then(|slot| variables.get(slot))
            .map(|(_, value)| *value);
        let this = match variables.first() {
            Some((_, this)) if !frame.method.is_static() => this.object(),
            _ => None,
        };
        match local
            .or_else(|| Datum::named(self.cx, this?, name))
            .or_else(|| self.static_field(frame.method.class(), name))
            .or_else(|| self.static_of_enclosing(frame.method.class(), name))
        {
            Some(value) if value.is_value() => Ok(value),
            Some(_) => bail!("{name} has no value here."),
            None if !frame.method.is_native() && Listing::of(frame.method).lacks_names() => {
                bail!(
                    "there is no {name} here. Give a slot number, or compile with `javac -g` for names."
                )
            }
            None => bail!("there is no variable or field {name} here."),
        }
    }
}
