//! Decodes the `StackMapTable` (JVMS 4.7.4), in which each frame is a change to the one before.

use super::constraints::Decoded;
use super::{Verdict, Verifier, VerifyError, malformed, require};
use crate::analysis::{Type, TypeState};
use crate::reader::{Reader, Truncated};
use crate::{Bytecode, decode};

impl From<Truncated> for Box<VerifyError> {
    fn from(_: Truncated) -> Self {
        Box::new(VerifyError::Malformed(
            "StackMapTable format error: access beyond the end of attribute".into(),
        ))
    }
}

fn bad_table<T>(problem: &str) -> Verdict<T> {
    malformed(format!("StackMapTable format error: {problem}"))
}

/// The frame decoded last.
struct Decoder<'d, 'v, 'a> {
    verifier: &'d mut Verifier<'v, 'a>,
    decoded: &'d Decoded<'d>,
    reader: Reader<'a>,
    frame: TypeState,
    /// How many local slots the frame spells out.
    length: usize,
    /// How many of them hold `uninitializedThis`.
    uninitialized: usize,
    problem: Option<&'static str>,
}

impl Verifier<'_, '_> {
    /// The declared frames with their offsets, in order.
    pub(super) fn stack_map(
        &mut self,
        entry: &TypeState,
        length: usize,
        decoded: &Decoded,
    ) -> Verdict<Vec<(u32, TypeState)>> {
        let Some(table) = self
            .code
            .attributes
            .find(&self.class.pool, "StackMapTable")
            .filter(|table| !table.is_empty())
        else {
            return Ok(Vec::new());
        };
        let (reader, uninitialized) = (Reader::new(table), entry.this_uninitialized.into());
        let mut decoder = Decoder {
            verifier: self,
            decoded,
            reader,
            frame: entry.clone(),
            length,
            uninitialized,
            problem: None,
        };
        let count = decoder.reader.u16()?;
        let mut frames = Vec::with_capacity(table.len().min(count.into()));
        let mut earliest = 0;
        for _ in 0..count {
            let pc = earliest + u32::from(decoder.next_frame()?);
            require(
                decoded.has_instruction_at(pc),
                "StackMapTable error: bad offset",
            )?;
            frames.push((pc, decoder.frame.clone()));
            earliest = pc + 1;
        }
        if decoder.reader.rest.is_empty() {
            Ok(frames)
        } else {
            bad_table("wrong attribute size")
        }
    }
}

impl Decoder<'_, '_, '_> {
    /// Returns the frame's `offset_delta`.
    fn next_frame(&mut self) -> Verdict<u16> {
        self.frame = self.frame.without_stack();
        let frame_type = self.reader.u8()?;
        let delta = match frame_type {
            0..128 => u16::from(frame_type % 64),
            128..247 => return bad_table("reserved frame type"),
            _ => self.reader.u16()?,
        };
        match frame_type {
            64..128 | 247 => self.read_stack(1)?,
            248..=250 => {
                (frame_type..251).for_each(|_| self.chop());
                self.check()?;
            }
            252..=254 => self.read_locals(u16::from(frame_type) - 251)?,
            255 => {
                // Writing over the old locals keeps what is unchanged shared.
                let old_length = std::mem::take(&mut self.length);
                self.uninitialized = 0;
                let locals = self.reader.u16()?;
                self.read_locals(locals)?;
                (self.length..old_length).for_each(|index| self.frame.locals.set(index, Type::TOP));
                let operands = self.reader.u16()?;
                self.read_stack(operands)?;
            }
            _ => {}
        }
        self.frame.this_uninitialized = self.uninitialized > 0;
        Ok(delta)
    }

    fn chop(&mut self) {
        let Some(last) = self.length.checked_sub(1) else {
            return self.problem = Some("bad chop");
        };
        let chopped = self.frame.locals.get(last);
        self.frame.locals.set(last, Type::TOP);
        self.length = last;
        self.uninitialized -= usize::from(chopped == Type::UNINITIALIZED_THIS);
        if chopped == Type::HALF {
            self.chop();
        }
    }

    fn read_locals(&mut self, count: u16) -> Verdict {
        for _ in 0..count {
            let local = self.read_type()?;
            self.uninitialized += usize::from(local == Type::UNINITIALIZED_THIS);
            self.length = self.frame.store(self.length, local);
        }
        self.check()
    }

    fn read_stack(&mut self, count: u16) -> Verdict {
        for _ in 0..count {
            let operand = self.read_type()?;
            self.frame.push(operand);
        }
        self.check()
    }

    /// Reports what could be read but makes no sense. Only that lets version 50 fall back.
    fn check(&self) -> Verdict {
        let code = &self.verifier.code;
        let too_large =
            self.length > code.max_locals.into() || self.frame.depth > code.max_stack.into();
        match self
            .problem
            .or(too_large.then_some("frame exceeds max_locals or max_stack"))
        {
            Some(problem) => self
                .verifier
                .malformed_unless_fallback(&format!("StackMapTable format error: {problem}")),
            None => Ok(()),
        }
    }

    fn read_type(&mut self) -> Verdict<Type> {
        match self.reader.u8()? {
            tag @ 0..=5 => Ok([
                Type::TOP,
                Type::INT,
                Type::FLOAT,
                Type::DOUBLE,
                Type::LONG,
                Type::NULL,
            ][usize::from(tag)]),
            6 => Ok(Type::UNINITIALIZED_THIS),
            7 => match self.reader.u16()? {
                index if self.verifier.class.pool.try_class_name(index).is_some() => {
                    Ok(self.verifier.lattice.class(index))
                }
                _ => bad_table("bad class index"),
            },
            8 => {
                let pc = self.reader.u16()?.into();
                let is_new = matches!(
                    decode(self.verifier.code.bytecode, pc),
                    Ok((Bytecode::New(_), _))
                );
                if !is_new || !self.decoded.has_instruction_at(pc) {
                    self.problem = Some("bad offset for Uninitialized");
                }
                Ok(Type::uninitialized(pc))
            }
            _ => bad_table("bad verification type"),
        }
    }
}
