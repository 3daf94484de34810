//! The syntax of a diagnostic command: `NAME [-option[=VALUE]]… [ARGUMENT]…`. Quotes keep spaces in a value.

pub(crate) struct Parameter {
    pub name: &'static str,
    pub about: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// `-all`, or `-all=false`
    Switch,
    /// `-format=json`
    Option,
    /// A value that its position identifies.
    Required,
    Optional,
}

impl Parameter {
    pub const fn new(kind: Kind, name: &'static str, about: &'static str) -> Parameter {
        Parameter { name, about, kind }
    }

    pub fn is_option(&self) -> bool {
        matches!(self.kind, Kind::Switch | Kind::Option)
    }

    pub fn type_name(&self) -> &'static str {
        if self.kind == Kind::Switch {
            "BOOLEAN"
        } else {
            "STRING"
        }
    }
}

/// The values that were given, by the names of their parameters.
#[derive(Debug, PartialEq)]
pub(crate) struct Arguments(pub Vec<(&'static str, String)>);

impl Arguments {
    pub fn parse(parameters: &[Parameter], text: &str) -> Result<Arguments, String> {
        let mut positional = parameters.iter().filter(|it| !it.is_option());
        let mut given = Vec::new();
        for word in split(text)? {
            let (key, value) = word.split_once('=').unwrap_or((&word, ""));
            let option = parameters
                .iter()
                .find(|it| it.is_option() && it.name == key);
            given.push(match (option, value) {
                (Some(option), _) if option.kind == Kind::Option => (option.name, value.into()),
                (Some(switch), "" | "true") => (switch.name, "true".into()),
                (Some(switch), "false") => (switch.name, "false".into()),
                (Some(_), _) => return Err(format!("The option '{key}' must be true or false.")),
                (None, _) => match positional.next() {
                    // A misspelt option must not pass for the name of a file.
                    Some(parameter) if !word.starts_with('-') => (parameter.name, word),
                    _ => return Err(format!("Unknown argument '{key}' in diagnostic command.")),
                },
            });
        }
        match positional.find(|it| it.kind == Kind::Required) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(Arguments(given)),
        }
    }

    /// Empty if it was not given.
    pub fn text(&self, name: &str) -> &str {
        let given = self.0.iter().rfind(|(given, _)| *given == name);
        given.map_or("", |(_, value)| value)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == "true"
    }
}

fn split(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for character in text.chars() {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (None, ' ' | '\t') => words.push(String::new()),
            _ if quote == Some(character) => quote = None,
            _ => words.last_mut().expect("never empty").push(character),
        }
    }
    if quote.is_some() {
        return Err("A quote is never closed.".into());
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: [Parameter; 3] = [
        Parameter::new(Kind::Switch, "-all", ""),
        Parameter::new(Kind::Option, "-format", ""),
        Parameter::new(Kind::Required, "file", ""),
    ];

    #[test]
    fn options_and_arguments_mix() {
        let given = Arguments::parse(&PARAMETERS, " 'a b=c' -all  -format=\"x y\"").unwrap();
        assert_eq!(
            (given.text("file"), given.text("-format")),
            ("a b=c", "x y")
        );
        assert!(given.is_on("-all"));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, expected) in [
            ("-all", "'file' is mandatory"),
            ("-al x", "Unknown argument '-al'"),
            ("x y", "Unknown argument 'y'"),
            ("-all=maybe x", "true or false"),
            ("'x", "never closed"),
        ] {
            let message = Arguments::parse(&PARAMETERS, text).unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
