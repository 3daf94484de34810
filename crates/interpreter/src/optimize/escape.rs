//! Escape analysis: an object that only this code can see need not be made.
//!
//! An iterator or a short-lived vector is usually such an object, once its methods are inlined. Its
//! fields become values like any other. Each state notes them, so that deoptimization can make the
//! object after all. A rare path on which it would escape is one of those, and so costs nothing.

use runtime::{Class, Field};
use rustc_hash::FxHashMap;

use super::replacements::Replacements;
use crate::frame::Slot;
use crate::ir::{
    Fact, Graph, Instruction, Label, Operand, Operator, Order, StateId, Statement, Unallocated,
};
use classfile::{BasicType, Kind};

/// The fields that have been set, in the objects that are being removed.
type Fields = Vec<(Slot, &'static Field, Operand)>;

/// Returns whether it removed any. Those held in their fields may not escape any more either.
pub fn remove_objects(graph: &mut Graph) -> bool {
    let mut statements = graph.blocks.iter().flat_map(|block| &block.statements);
    if !statements.any(|one| matches!(one.instruction, Instruction::New { .. })) {
        return false;
    }
    let order = graph.order();
    let objects = confined_objects(graph, &order);
    if objects.is_empty() {
        return false;
    }
    split_edges(graph, &order);
    let order = graph.order();
    let mut pass = Pass {
        objects,
        replacements: Replacements::default(),
        ends: vec![Fields::new(); graph.blocks.len()],
        parameters: Vec::new(),
    };
    let loops = order.loops();
    for &block in &order.blocks {
        let mut fields = pass.merge(
            graph,
            &order,
            block,
            loops.iter().find(|one| one.header == block),
        );
        pass.rewrite(graph, block, &mut fields);
        pass.ends[block.index()] = fields;
    }
    for &(block, object, field) in &pass.parameters {
        for &from in &order.predecessors[block.index()] {
            let argument = value_in(&pass.ends[from.index()], object, field);
            graph[from].arguments.push(argument);
        }
    }
    for object in pass.objects.keys() {
        pass.replacements
            .add(*object, Operand::Unallocated(object.0 as u32));
    }
    pass.replacements.apply(graph);
    true
}

/// The new objects whose fields are all that is used of them, with their classes and blocks.
fn confined_objects(graph: &Graph, order: &Order) -> FxHashMap<Slot, (&'static Class, Label)> {
    let mut objects = FxHashMap::default();
    for &block in &order.blocks {
        for statement in &graph[block].statements {
            match statement.instruction {
                // The collector has a part in what a `Reference` does.
                Instruction::New { result, class }
                    if class.shape.kind == heap::ShapeKind::Instance =>
                {
                    objects.insert(result, (class, block));
                }
                Instruction::GetField { .. } => {}
                Instruction::PutField { value, .. } => {
                    _ = value.slot().map(|one| objects.remove(&one))
                }
                ref other => other.for_each_use(|value| _ = objects.remove(&value)),
            }
        }
        for value in graph[block].arguments.iter().filter_map(|one| one.slot()) {
            objects.remove(&value);
        }
    }
    objects
}

/// Only a `Goto` can pass a field's value to where paths meet, so other jumps get one on the way.
fn split_edges(graph: &mut Graph, order: &Order) {
    for &block in &order.blocks {
        let predecessors = &order.predecessors[block.index()];
        for &from in predecessors {
            if predecessors.len() == 1 || matches!(graph[from].terminator(), Instruction::Goto(_)) {
                continue;
            }
            let edge = graph.new_block(graph[from].frequency.min(graph[block].frequency));
            graph[edge]
                .statements
                .push(Statement::new(Instruction::Goto(block)));
            graph[from].terminator_mut().for_each_target_mut(|target| {
                if *target == block {
                    *target = edge;
                }
            });
        }
    }
}

fn value_in(fields: &Fields, object: Slot, field: &'static Field) -> Operand {
    let found = fields
        .iter()
        .find(|entry| (entry.0, entry.1) == (object, field));
    found.map_or(Operand::Number(kind_of(field), 0), |entry| entry.2)
}

fn set(fields: &mut Fields, object: Slot, field: &'static Field, value: Operand) {
    fields.retain(|entry| (entry.0, entry.1) != (object, field));
    fields.push((object, field, value));
}

fn kind_of(field: &Field) -> Kind {
    field.basic_type.kind().expect("not void")
}

struct Pass {
    objects: FxHashMap<Slot, (&'static Class, Label)>,
    replacements: Replacements,
    /// By block: the fields at its end.
    ends: Vec<Fields>,
    /// The parameters that have been added, in order.
    parameters: Vec<(Label, Slot, &'static Field)>,
}

impl Pass {
    fn removed(&self, operand: Operand) -> Option<Slot> {
        operand
            .slot()
            .filter(|value| self.objects.contains_key(value))
    }

    /// The fields on entry to a block. One that differs between the paths gets a parameter.
    fn merge(
        &mut self,
        graph: &mut Graph,
        order: &Order,
        block: Label,
        own_loop: Option<&crate::ir::Loop>,
    ) -> Fields {
        let ends: Vec<&Fields> = order
            .ways_in(block)
            .map(|from| &self.ends[from.index()])
            .collect();
        let mut fields = ends.first().map_or(Fields::new(), |first| (*first).clone());
        if ends.len() < 2 && own_loop.is_none() {
            return fields;
        }
        let mut differing = Vec::new();
        for &(object, field, value) in ends.iter().copied().flatten() {
            if ends.iter().any(|end| value_in(end, object, field) != value) {
                differing.push((object, field));
            }
        }
        for &member in own_loop.iter().flat_map(|one| &one.blocks) {
            for statement in &graph[member].statements {
                if let Instruction::PutField { object, field, .. } = statement.instruction {
                    differing.extend(self.removed(object).map(|object| (object, field)));
                }
            }
        }

        let exists = |object: Slot| {
            let made_in = self.objects[&object].1;
            made_in != block && order.dominates(made_in, block)
        };
        fields.retain(|entry| exists(entry.0));
        for (object, field) in differing {
            if exists(object) && !self.parameters.contains(&(block, object, field)) {
                let parameter = graph.new_value(kind_of(field));
                graph[block].parameters.push(parameter);
                self.parameters.push((block, object, field));
                set(&mut fields, object, field, parameter.into());
            }
        }
        fields
    }

    fn rewrite(&mut self, graph: &mut Graph, block: Label, fields: &mut Fields) {
        let mut kept = Vec::with_capacity(graph[block].statements.len());
        for mut statement in std::mem::take(&mut graph[block].statements) {
            match statement.instruction {
                Instruction::New { result, .. } if self.objects.contains_key(&result) => {}
                Instruction::GetField {
                    result,
                    object,
                    field,
                } if let Some(object) = self.removed(object) => {
                    self.replacements
                        .add(result, value_in(fields, object, field));
                }
                Instruction::PutField {
                    object,
                    field,
                    value,
                } if let Some(object) = self.removed(object) => {
                    let value = narrowed(graph, field.basic_type, value, &mut kept);
                    set(fields, object, field, value);
                }
                _ => {
                    statement.state = statement
                        .state
                        .map(|state| self.with_objects(graph, state, fields));
                    kept.push(statement);
                }
            }
        }
        graph[block].statements = kept;
    }

    /// The state, or a copy that describes the removed objects which it names.
    fn with_objects(&self, graph: &mut Graph, state: StateId, fields: &Fields) -> StateId {
        let mut named = Vec::new();
        graph.states.for_each_use(state, |value| {
            if self.objects.contains_key(&value) && !named.contains(&value) {
                named.push(value);
            }
        });
        if named.is_empty() {
            return state;
        }
        let mut copy = graph.states[state].clone();
        copy.objects.extend(named.into_iter().map(|object| {
            let own = fields.iter().filter(|entry| entry.0 == object);
            Unallocated {
                number: object.0 as u32,
                class: self.objects[&object].0,
                fields: own.map(|entry| (entry.1, entry.2)).collect(),
            }
        }));
        graph.states.add(copy)
    }
}

/// What a field of this type would give back for `value`.
fn narrowed(
    graph: &mut Graph,
    basic_type: BasicType,
    value: Operand,
    to: &mut Vec<Statement>,
) -> Operand {
    if Fact::of_type(basic_type) == Fact::NONE {
        return value;
    }
    let operator = Operator::conversion(Kind::Int, basic_type).expect("a narrow type");
    let result = graph.new_value(Kind::Int);
    let (left, right) = (value, Operand::UNUSED);
    to.push(Statement::new(Instruction::Compute {
        operator,
        result,
        left,
        right,
    }));
    result.into()
}
