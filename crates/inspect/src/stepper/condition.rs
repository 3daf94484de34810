//! The conditions of `break PLACE if CONDITION`: comparisons, joined by `&&` and `||`.

use std::cmp::Ordering;
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use classfile::BasicType;
use interpreter::SlotView;
use runtime::Object;

use super::expression::Scope;
use crate::datum::{self, Datum};

/// Longer ones first, so that `<=` is not taken for `<`.
const OPERATORS: [&str; 9] = ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "!"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

pub struct Condition {
    text: String,
    /// It holds if all the tests of any one alternative do.
    alternatives: Vec<Vec<Test>>,
}

struct Test {
    left: Operand,
    comparison: &'static str,
    right: Operand,
}

enum Operand {
    Literal(Literal),
    Null,
    /// What [`Scope::evaluate`] takes.
    Path(String),
}

#[derive(Clone)]
enum Literal {
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Text(Vec<u16>),
}

enum Comparable<'a> {
    Value(Literal),
    Reference(Option<Object<'a>>),
}

/// Whether the text is a condition, and not just a value.
pub fn has_operator(text: &str) -> bool {
    OPERATORS.iter().any(|operator| text.contains(operator))
}

fn tokens(mut text: &str) -> Result<Vec<&str>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let is_word = |c: char| c.is_alphanumeric() || "_$#.[]-".contains(c);
        let length = if let Some(operator) = OPERATORS.iter().find(|it| text.starts_with(**it)) {
            operator.len()
        } else if first == '"' || first == '\'' {
            let mut is_escaped = false;
            let is_end = |c| {
                let is_end = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            };
            text[1..].find(is_end).context("a quote is not closed.")? + 2
        } else {
            text.find(|c| !is_word(c)).unwrap_or(text.len())
        };
        ensure!(
            length > 0,
            "a condition cannot have `{first}`. It compares values with == != < <= > >=, and joins those with && and ||."
        );
        tokens.push(&text[..length]);
        text = text[length..].trim_start();
    }
    Ok(tokens)
}

fn unquoted(token: &str) -> Result<Vec<u16>> {
    let (mut text, mut chars) = (String::new(), token[1..token.len() - 1].chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        text.push(match chars.next() {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('0') => '\0',
            Some(c @ ('\\' | '"' | '\'')) => c,
            _ => bail!("{token} has an escape that is not known here."),
        });
    }
    Ok(text.encode_utf16().collect())
}

fn number(token: &str) -> Option<Literal> {
    let digits = token.replace('_', "").to_lowercase();
    let whole = digits.strip_suffix('l').unwrap_or(&digits);
    if let Some(hex) = whole.strip_prefix("0x") {
        let bits = u64::from_str_radix(hex, 16).ok()?;
        // As in Java, an `int` in hexadecimal gives all 32 bits.
        return Some(Literal::Integer(match u32::try_from(bits) {
            Ok(bits) if whole == digits => (bits as i32).into(),
            _ => bits as i64,
        }));
    }
    if let Ok(value) = whole.parse() {
        return Some(Literal::Integer(value));
    }
    Some(Literal::Real(match digits.strip_suffix('f') {
        Some(float) => float.parse::<f32>().ok()?.into(),
        None => digits.trim_end_matches('d').parse().ok()?,
    }))
}

fn operand(token: &str) -> Result<Operand> {
    let literal = match token.as_bytes() {
        b"null" => return Ok(Operand::Null),
        b"true" => Literal::Boolean(true),
        b"false" => Literal::Boolean(false),
        [b'"', ..] => Literal::Text(unquoted(token)?),
        [b'\'', ..] => match unquoted(token)?[..] {
            [unit] => Literal::Integer(unit.into()),
            _ => bail!("{token} is not one character."),
        },
        [b'-' | b'0'..=b'9', ..] => {
            number(token).with_context(|| format!("`{token}` is not a number."))?
        }
        _ if has_operator(token) => bail!("a value is missing beside `{token}`."),
        _ if token.contains('-') => bail!("a condition cannot do arithmetic."),
        _ => return Ok(Operand::Path(token.into())),
    };
    Ok(Operand::Literal(literal))
}

fn test(tokens: &[&str]) -> Result<Test> {
    let (left, comparison, right) = match *tokens {
        [value] => (value, "==", "true"),
        ["!", value] => (value, "==", "false"),
        [left, comparison, right] => (left, comparison, right),
        _ => ("", "", ""),
    };
    let comparison = COMPARISONS.into_iter().find(|known| *known == comparison);
    Ok(Test {
        comparison: comparison.context("write a comparison, such as `count == 6`.")?,
        left: operand(left)?,
        right: operand(right)?,
    })
}

impl Condition {
    pub fn parse(text: &str) -> Result<Condition> {
        let alternative = |tokens: &[&str]| tokens.split(|it| *it == "&&").map(test).collect();
        let tokens = tokens(text.trim())?;
        let alternatives = tokens.split(|it| *it == "||").map(alternative);
        Ok(Condition {
            text: text.trim().into(),
            alternatives: alternatives.collect::<Result<_>>()?,
        })
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool> {
        'alternatives: for tests in &self.alternatives {
            for test in tests {
                if !test.holds(scope)? {
                    continue 'alternatives;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}

impl<'a> Comparable<'a> {
    fn of(value: Datum<'a>) -> Result<Comparable<'a>> {
        Ok(Comparable::Value(match value {
            Datum(SlotView::Int(value), BasicType::Boolean) => Literal::Boolean(value != 0),
            Datum(SlotView::Int(value), _) => Literal::Integer(value.into()),
            Datum(SlotView::Long(value), _) => Literal::Integer(value),
            Datum(SlotView::Float(value), _) => Literal::Real(value.into()),
            Datum(SlotView::Double(value), _) => Literal::Real(value),
            Datum(SlotView::Reference(object), _) => return Ok(Comparable::Reference(object)),
            _ => bail!("the value is not known here."),
        }))
    }

    /// The value itself, or what a box or a string holds.
    fn content(self, scope: &Scope<'a>) -> Option<Literal> {
        match self {
            Comparable::Value(value) => Some(value),
            Comparable::Reference(Some(string)) if datum::is_string(string) => {
                Some(Literal::Text(string.to_utf16()))
            }
            Comparable::Reference(object) => {
                let unboxed = datum::unboxed(scope.cx, object?)?;
                Comparable::of(unboxed).ok()?.content(scope)
            }
        }
    }
}

impl Test {
    fn holds(&self, scope: &Scope) -> Result<bool> {
        use Comparable::Reference;
        use Literal::{Boolean, Integer, Real, Text};
        let evaluate = |operand: &Operand| match operand {
            Operand::Literal(value) => Ok(Comparable::Value(value.clone())),
            Operand::Null => Ok(Reference(None)),
            Operand::Path(path) => Comparable::of(scope.evaluate(path)?),
        };
        let (left, right) = (evaluate(&self.left)?, evaluate(&self.right)?);
        let is_equality = matches!(self.comparison, "==" | "!=");
        let answer = |is_equal: bool| Ok(is_equal == (self.comparison == "=="));
        // As in Java, two references are equal only if they are to one object.
        if let (Reference(left), Reference(right), true) = (&left, &right, is_equality) {
            return answer(left == right);
        }
        let mismatch = || anyhow!("these values cannot be compared with {}.", self.comparison);
        let (left, right) = match (left.content(scope), right.content(scope)) {
            (Some(left), Some(right)) => (left, right),
            (Some(Text(_)), None) | (None, Some(Text(_))) if is_equality => return answer(false),
            _ => return Err(mismatch()),
        };
        let order = match (left, right) {
            (Integer(left), Integer(right)) => left.partial_cmp(&right),
            (Integer(left), Real(right)) => (left as f64).partial_cmp(&right),
            (Real(left), Integer(right)) => left.partial_cmp(&(right as f64)),
            (Real(left), Real(right)) => left.partial_cmp(&right),
            (Boolean(left), Boolean(right)) if is_equality => return answer(left == right),
            // Without `javac -g`, a local `boolean` looks like an `int`.
            (Integer(left @ 0..=1), Boolean(right)) if is_equality => {
                return answer((left == 1) == right);
            }
            (Text(left), Text(right)) if is_equality => return answer(left == right),
            _ => return Err(mismatch()),
        };
        Ok(match (self.comparison, order) {
            (comparison, None) => comparison == "!=",
            (comparison, Some(Ordering::Less)) => matches!(comparison, "<" | "<=" | "!="),
            (comparison, Some(Ordering::Equal)) => matches!(comparison, "==" | "<=" | ">="),
            (comparison, Some(Ordering::Greater)) => matches!(comparison, ">" | ">=" | "!="),
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
