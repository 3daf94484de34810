//! How users name the classes and members to trace, or to stop at.

use std::fmt;

use runtime::Class;
use wildmatch::WildMatch;

use crate::program::is_own;

/// Names of classes or members, joined by commas. They may use `*` and `?`, and leave out the package.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// Each name with dots, and as a glob.
    names: Vec<(String, WildMatch)>,
}

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        let dotted = text.replace("::", ".").replace('/', ".");
        let names = dotted
            .split(',')
            .map(str::trim)
            .map(|name| (name.into(), WildMatch::new(name)));
        Pattern {
            text: text.into(),
            names: names.collect(),
        }
    }

    pub fn names_class(&self, class: &Class) -> bool {
        !class.is_hidden() && self.matches(class.name, None, is_own(class))
    }

    pub fn names_member(&self, class: &Class, member: &str) -> bool {
        !class.is_hidden() && self.matches(class.name, Some(member), is_own(class))
    }

    /// What is the program's own may also go by its name in the source: `Outer$Inner.run` by
    /// `Outer.Inner.run`, `Inner.run` or `run`. Wildcards would catch too much there.
    pub fn matches(&self, class: &str, member: Option<&str>, is_own: bool) -> bool {
        let mut full = class.replace('/', ".");
        full.extend(member.into_iter().flat_map(|member| [".", member]));
        let simple = &full[class.rfind('/').map_or(0, |slash| slash + 1)..];
        let in_source = if is_own {
            format!(".{}", full.replacen('$', ".", class.matches('$').count()))
        } else {
            String::new()
        };
        self.names.iter().any(|(name, glob)| {
            glob.matches(&full)
                || glob.matches(simple)
                || in_source
                    .strip_suffix(name.as_str())
                    .is_some_and(|rest| rest.ends_with('.'))
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
