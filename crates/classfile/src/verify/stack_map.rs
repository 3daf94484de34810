//! Decodes the `StackMapTable` (JVMS 4.7.4), in which each frame is a change to the one before.

use super::constraints::Starts;
use super::{Verdict, Verifier, VerifyError, malformed, require};
use crate::analysis::{Frame, Type};
use crate::reader::{Reader, Truncated};
use crate::{Instruction, decode};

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
    starts: &'d Starts,
    reader: Reader<'a>,
    frame: Frame,
    /// How many local slots the frame spells out.
    length: usize,
    /// How many of them hold `uninitializedThis`.
    uninitialized: usize,
}

impl Verifier<'_, '_> {
    /// The declared frames with their offsets, in order.
    pub(super) fn stack_map(
        &mut self,
        entry: &Frame,
        length: usize,
        starts: &Starts,
    ) -> Verdict<Vec<(u32, Frame)>> {
        let Some(table) =
            self.code.attributes.find(&self.class.pool, "StackMapTable").filter(|table| !table.is_empty())
        else {
            return Ok(Vec::new());
        };
        let (reader, uninitialized) = (Reader::new(table), entry.this_uninitialized.into());
        let mut decoder =
            Decoder { verifier: self, starts, reader, frame: entry.clone(), length, uninitialized };
        let count = decoder.reader.u16()?;
        let mut frames = Vec::with_capacity(table.len().min(count.into()));
        let mut earliest = 0;
        for _ in 0..count {
            let pc = earliest + u32::from(decoder.next_frame()?);
            require(starts.contains(pc), "StackMapTable error: bad offset")?;
            frames.push((pc, decoder.frame.clone()));
            earliest = pc + 1;
        }
        if decoder.reader.rest.is_empty() { Ok(frames) } else { bad_table("wrong attribute size") }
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
                (frame_type..251).try_for_each(|_| self.chop())?;
                self.frame.this_uninitialized = self.uninitialized > 0;
            }
            252..=254 => self.read_locals(u16::from(frame_type) - 251)?,
            255 => {
                // Writing over the old locals keeps what is unchanged shared.
                let old_length = std::mem::take(&mut self.length);
                (self.uninitialized, self.frame.this_uninitialized) = (0, false);
                let locals = self.reader.u16()?;
                self.read_locals(locals)?;
                (self.length..old_length).for_each(|index| self.frame.locals.set(index, Type::TOP));
                let operands = self.reader.u16()?;
                self.read_stack(operands)?;
            }
            _ => {}
        }
        Ok(delta)
    }

    fn chop(&mut self) -> Verdict {
        let Some(last) = self.length.checked_sub(1) else { return bad_table("bad chop") };
        let chopped = self.frame.locals.get(last);
        self.frame.locals.set(last, Type::TOP);
        self.length = last;
        self.uninitialized -= usize::from(chopped == Type::UNINITIALIZED_THIS);
        if chopped == Type::HALF { self.chop() } else { Ok(()) }
    }

    fn read_locals(&mut self, count: u16) -> Verdict {
        for _ in 0..count {
            let local = self.read_type()?;
            self.uninitialized += usize::from(local == Type::UNINITIALIZED_THIS);
            self.length = self.frame.store(self.length, local);
            if self.length > self.verifier.code.max_locals.into() {
                return bad_table("more locals than max_locals");
            }
        }
        Ok(())
    }

    fn read_stack(&mut self, count: u16) -> Verdict {
        for _ in 0..count {
            let operand = self.read_type()?;
            self.frame.push(operand);
            if self.frame.depth > self.verifier.code.max_stack.into() {
                return bad_table("more operands than max_stack");
            }
        }
        Ok(())
    }

    fn read_type(&mut self) -> Verdict<Type> {
        match self.reader.u8()? {
            tag @ 0..=5 => {
                Ok([Type::TOP, Type::INT, Type::FLOAT, Type::DOUBLE, Type::LONG, Type::NULL]
                    [usize::from(tag)])
            }
            6 => {
                self.frame.this_uninitialized = true;
                Ok(Type::UNINITIALIZED_THIS)
            }
            7 => match self.reader.u16()? {
                index if self.verifier.class.pool.try_class_name(index).is_some() => {
                    Ok(self.verifier.lattice.class(index))
                }
                _ => bad_table("bad class index"),
            },
            8 => {
                let pc = self.reader.u16()?.into();
                match decode(self.verifier.code.bytecode, pc) {
                    Ok((Instruction::New(_), _)) if self.starts.contains(pc) => Ok(Type::uninitialized(pc)),
                    _ => bad_table("bad offset for Uninitialized"),
                }
            }
            _ => bad_table("bad verification type"),
        }
    }
}
