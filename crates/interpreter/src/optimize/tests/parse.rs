//! Reads back what the IR prints, for the instructions that need no classes.
//!
//! Every number is an `int`, and so are the elements of arrays. A value is a reference if it is
//! used as an array or compared with null.

use classfile::{BasicType, Condition, Kind};

use crate::frame::{Layout, Slot};
use crate::ir::{
    Element, Graph, Instruction, Label, Listing, Operand, Operator, Reason, State, Statement, Test,
    Variable,
};

/// Room for the values and blocks of any test. Those that a pass adds are numbered from here.
const VALUES: usize = 20;
const BLOCKS: usize = 10;

pub const LAYOUT: Layout = Layout {
    locals: 4,
    is_synchronized: false,
};

/// The entry's parameters arrive in the local variables. A loop goes round ten times. A line may end
/// in `; v1 v2`, the values in its state.
pub fn graph(text: &str) -> Graph {
    let mut graph = Graph {
        blocks: vec![Default::default(); BLOCKS],
        kinds: vec![Kind::Int; VALUES],
        layout: LAYOUT,
        ..Graph::default()
    };
    for (number, kind) in graph.kinds.iter_mut().enumerate() {
        let uses = ["[", ".length", " == null"].map(|rest| format!("v{number}{rest}"));
        if uses.iter().any(|one| text.contains(one)) {
            *kind = Kind::Reference;
        }
    }
    let mut block = Graph::ENTRY;
    for line in text.trim().lines() {
        let (line, in_state) = line.split_once(';').unwrap_or((line, ""));
        let parts = words(line);
        if line.ends_with(':') {
            block = label(parts[0]);
            graph[block].parameters = parts[1..].iter().map(|word| slot(word)).collect();
            continue;
        }
        if let ["goto", _, arguments @ ..] = &parts[..] {
            graph[block].arguments = arguments.iter().map(|word| operand(word)).collect();
        }
        let mut statement = Statement::new(instruction(line));
        let is_way_out = matches!(
            statement.instruction,
            Instruction::Guard { .. } | Instruction::BeforeLoop
        );
        if is_way_out || statement.instruction.is_safepoint() {
            statement.state = Some(graph.states.add(state(&graph.kinds, in_state)));
        }
        graph[block].statements.push(statement);
    }

    let inputs = std::mem::take(&mut graph[Graph::ENTRY].parameters);
    graph.inputs = inputs
        .into_iter()
        .zip((0..).map(|index| LAYOUT.local(index)))
        .collect();
    graph
        .blocks
        .iter_mut()
        .for_each(|block| block.frequency = 1.0);
    for block in graph.order().loops().into_iter().flat_map(|one| one.blocks) {
        graph[block].frequency *= 10.0;
    }
    graph
}

/// Each line ends in `; N`, the number of entries of the operand stack that outlast it.
pub fn listing(text: &str) -> Listing {
    let statement = |line: &str| {
        let (line, kept) = line.split_once("; ").unwrap();
        Statement {
            kept: kept.parse().unwrap(),
            ..Statement::new(instruction(line))
        }
    };
    Listing {
        statements: text.trim().lines().map(statement).collect(),
        layout: LAYOUT,
        ..Listing::default()
    }
}

fn state(kinds: &[Kind], values: &str) -> State {
    let variable = |(index, word)| Variable {
        slot: LAYOUT.local(index),
        kind: kinds[slot(word).number()],
        value: operand(word),
    };
    State {
        variables: words(values)
            .into_iter()
            .enumerate()
            .map(variable)
            .collect(),
        ..State::default()
    }
}

fn words(line: &str) -> Vec<&str> {
    let parts = line.split([' ', ',', '(', ')', '[', ']', '.', ':']);
    parts.filter(|word| !word.is_empty()).collect()
}

fn label(word: &str) -> Label {
    Label(word[1..].parse().unwrap())
}

fn slot(word: &str) -> Slot {
    operand(word).slot().unwrap()
}

fn operand(word: &str) -> Operand {
    let number = || word[1..].parse::<usize>().unwrap();
    match &word[..1] {
        "v" => Slot(number() as i32).into(),
        "l" => LAYOUT.local(number()).into(),
        "s" => LAYOUT.stack(number()).into(),
        "n" => Operand::NULL,
        _ => Operand::int(word.parse().unwrap()),
    }
}

fn operator(word: &str) -> Operator {
    use Operator::*;
    let mut known = [IAdd, ISub, IMul, IDiv, IRem, IAnd].into_iter();
    known.find(|one| format!("{one:?}") == word).unwrap()
}

fn test(words: &[&str]) -> Test {
    match *words {
        ["0", "<=", index, "<", length] => Test::InBounds {
            index: operand(index),
            length: operand(length),
        },
        [value, "fits", array] => Test::CanStore {
            array: operand(array),
            value: operand(value),
        },
        [object, "==", "null"] => Test::is_null(operand(object)),
        [left, sign, right] => {
            let condition = match sign {
                "==" => Condition::Eq,
                "!=" => Condition::Ne,
                "<" => Condition::Lt,
                "<=" => Condition::Le,
                ">" => Condition::Gt,
                ">=" => Condition::Ge,
                _ => panic!("{sign} is no comparison"),
            };
            Test::compare(Kind::Int, operand(left), condition, operand(right))
        }
        _ => panic!("{words:?} is no test"),
    }
}

fn instruction(line: &str) -> Instruction {
    use Instruction::*;
    let element = Element::Of(BasicType::Int);
    match words(line)[..] {
        ["before", "loop"] => BeforeLoop,
        ["loop", "poll"] => LoopHead { polls: true },
        ["return", value] => Return(Some(operand(value))),
        ["goto", target, ..] => Goto(label(target)),
        ["if", ref asked @ .., "goto", target, "else", otherwise] => Branch {
            test: test(asked),
            target: label(target),
            otherwise: label(otherwise),
        },
        ["deoptimize", word, ref asked @ ..] => Guard {
            test: test(asked),
            expected: word == "unless",
            reason: Reason::Throws,
        },
        [result, "=", from] => Move {
            result: slot(result),
            from: operand(from),
        },
        [result, "=", array, "length"] => ArrayLength {
            result: slot(result),
            array: operand(array),
        },
        [result, "=", array, index] => ArrayLoad {
            result: slot(result),
            element,
            array: operand(array),
            index: operand(index),
        },
        [array, index, "=", value] => ArrayStore {
            element,
            array: operand(array),
            index: operand(index),
            value: operand(value),
        },
        [result, "=", name, left, right] => Compute {
            operator: operator(name),
            result: slot(result),
            left: operand(left),
            right: operand(right),
        },
        _ => panic!("`{line}` is no instruction"),
    }
}
