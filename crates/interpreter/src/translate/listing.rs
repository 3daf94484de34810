//! Shows a method's first fused translation beside its bytecode.

use std::fmt::Write;

use classfile::{dump, mnemonic};
use runtime::{Method, Thread};

use super::{Instruction, Item, Translator};
use crate::code::Tier;

/// One line per bytecode or instruction. Locals are `l0`…, operand stack slots `s0`…, and `acc` is
/// the last result. Empty for a method without bytecode.
pub fn listing(cx: &Thread, method: &'static Method) -> String {
    let mut text = String::new();
    let mut translator = Translator::new(cx, method, Tier::Baseline);
    translator.marks = Some(Vec::new());
    let Some((code, translator)) = method.code().zip(translator.run()) else {
        return text;
    };
    let marks = translator.marks.as_deref().expect("set above");
    let starts = [(None, 0)]
        .into_iter()
        .chain(marks.iter().map(|&(pc, start)| (Some(pc), start)));
    let ends = marks
        .iter()
        .map(|mark| mark.1)
        .chain([translator.items.len()]);
    for ((pc, start), end) in starts.zip(ends) {
        let operands = |pc| dump::operands(method.class().pool(), code.bytecode, pc);
        let mut bytecode =
            pc.map(|pc| format!("{pc:>5}: {} {}", mnemonic(code.bytecode, pc), operands(pc)));
        let mut items = translator.items[start..end]
            .iter()
            .map(|item| translator.describe(item, code.max_locals))
            .peekable();
        while bytecode.is_some() || items.peek().is_some() {
            let line = format!(
                "{:<50.50} | {}",
                bytecode.take().unwrap_or_default(),
                items.next().unwrap_or_default()
            );
            _ = writeln!(text, "{}", line.trim_end());
        }
    }
    text
}

impl Translator<'_> {
    fn describe(&self, item: &Item, locals: u16) -> String {
        let Some(Instruction {
            op,
            a,
            b,
            c,
            wide,
            target,
            has_result,
            ..
        }) = item.instruction()
        else {
            let Item::Label(label) = item else {
                unreachable!("only labels are not instructions")
            };
            return format!("L{}:", label.0);
        };
        let slot = |slot: i32| match slot < 0 {
            true => format!("l{}", slot + i32::from(locals)),
            false => format!("s{}", slot - self.base as i32),
        };
        let operand = |part: &str| match part {
            "A" => slot(a.into()),
            "B" => slot(b.into()),
            "C" => slot(c),
            "Acc" => "acc".into(),
            "Short" => b.to_string(),
            "Imm" => c.to_string(),
            "Wide" => format!("{wide:#x}"),
            other => other.into(),
        };
        let name = short_name((op.name)());
        let parts = name
            .split(['<', '>', ',', ' '])
            .filter(|part| !matches!(*part, "" | "Binary" | "true" | "false"));
        let result = has_result.then(|| format!("{} =", slot(a.into())));
        let words = result
            .into_iter()
            .chain(parts.map(operand))
            .chain(target.map(|label| format!("-> L{}", label.0)));
        format!("  {}", words.collect::<Vec<_>>().join(" "))
    }
}

/// A type's name without its module paths.
pub fn short_name(name: &str) -> String {
    name.split_inclusive(['<', '>', ',', ' '])
        .map(|part| part.rsplit("::").next().unwrap_or(part))
        .collect()
}
