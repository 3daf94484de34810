//! The rules for field access and calls: receivers, constructors and protected members.

use super::rules::BAD_OPERAND;
use super::{Verdict, Verifier, reject, require};
use crate::analysis::{Type, TypeState};
use crate::{Bytecode, InvokeKind, MemberRef, decode};

impl Verifier<'_, '_> {
    /// Returns what is pushed.
    pub(super) fn access_field(
        &mut self,
        frame: &mut TypeState,
        instruction: Bytecode,
        index: u16,
    ) -> Verdict<Option<Type>> {
        let pool = &self.class.pool;
        let value = self.lattice.signature(pool.descriptor_index(index)).result;
        let is_put = matches!(instruction, Bytecode::PutStatic(_) | Bytecode::PutField(_));
        if is_put && let Some(value) = value {
            self.pop(frame, value)?;
        }
        if matches!(instruction, Bytecode::GetField(_) | Bytecode::PutField(_)) {
            let owner = self.lattice.class(pool.class_index(index));
            let receiver = self.pop_value(frame)?;
            // A constructor may set its own class's fields before it calls the superclass's.
            let is_early =
                is_put && receiver == Type::UNINITIALIZED_THIS && owner == self.lattice.current;
            if !(is_early && self.declares(pool.member(index))) {
                self.expect(receiver, owner, BAD_OPERAND)?;
                self.check_protected(index, receiver)?;
            }
        }
        Ok(if is_put { None } else { value })
    }

    fn declares(&self, field: MemberRef) -> bool {
        let text = |index| self.budget.read(self.class.pool.utf8(index));
        self.class
            .fields()
            .any(|own| text(own.name) == field.name && text(own.descriptor) == field.descriptor)
    }

    /// Returns what is pushed.
    pub(super) fn invoke(
        &mut self,
        frame: &mut TypeState,
        kind: InvokeKind,
        index: u16,
    ) -> Verdict<Option<Type>> {
        let pool = &self.class.pool;
        let signature = self.lattice.signature(pool.descriptor_index(index));
        for position in signature.parameters().rev() {
            self.pop(frame, self.lattice.parameter(position))?;
        }
        if kind.has_receiver() {
            let owner = self.lattice.class(pool.class_index(index));
            match kind {
                InvokeKind::Special if pool.member_name(index) == "<init>" => {
                    self.construct(frame, index, owner)?
                }
                InvokeKind::Special => {
                    self.check_special_owner(pool.member(index), owner)?;
                    self.pop(frame, self.lattice.current)?;
                }
                _ => {
                    let receiver = self.pop(frame, owner)?;
                    // An array's `clone` is public.
                    let clones_array =
                        self.lattice.is_array(receiver) && pool.member_name(index) == "clone";
                    if kind == InvokeKind::Virtual && !clones_array {
                        self.check_protected(index, receiver)?;
                    }
                }
            }
        }
        Ok(signature.result)
    }

    /// `invokespecial` reaches only the current class, its superclasses and its direct interfaces.
    fn check_special_owner(&mut self, method: MemberRef, owner: Type) -> Verdict {
        let (class, pool) = (self.class, &self.class.pool);
        let name = self.budget.read(pool.class_name(method.class));
        if owner == self.lattice.current || class.super_name() == Some(name) {
            return Ok(());
        }
        if self.inferring {
            return require(
                self.lattice.hierarchy.is_superclass_of_current(name),
                "Illegal use of nonvirtual call",
            );
        }
        if class
            .interfaces()
            .any(|interface| self.budget.read(pool.class_name(interface)) == name)
        {
            return Ok(());
        }
        self.expect(
            self.lattice.current,
            owner,
            "Bad invokespecial instruction: not a superclass",
        )?;
        require(
            !method.is_interface,
            "Bad invokespecial instruction: the interface is not a direct superinterface",
        )
    }

    /// Calls a constructor, which turns every copy of the receiver into an ordinary reference.
    fn construct(&mut self, frame: &mut TypeState, method: u16, owner: Type) -> Verdict {
        let receiver = self.pop_value(frame)?;
        let allocation = receiver
            .allocated_at()
            .and_then(|pc| decode(self.code.bytecode, pc).ok());
        let initialized = if let Some((Bytecode::New(class), _)) = allocation {
            require(
                self.lattice.class(class) == owner,
                "Call to wrong <init> method",
            )?;
            self.check_protected(method, owner)?;
            owner
        } else if receiver == Type::UNINITIALIZED_THIS {
            let is_super = self.class.super_name() == Some(self.lattice.name(owner));
            require(
                is_super || owner == self.lattice.current,
                "Bad <init> method call: not this() or super()",
            )?;
            frame.this_uninitialized = false;
            self.lattice.current
        } else {
            return self.mismatch(
                "Bad operand type when invoking <init>",
                receiver,
                "an uninitialized object",
            );
        };
        frame.rewrite(self.budget, |slot| {
            if slot == receiver { initialized } else { slot }
        });
        Ok(())
    }

    /// A protected member of a superclass in another package may be used only on the current class's
    /// own instances (JVMS 4.10.1.8).
    fn check_protected(&mut self, index: u16, receiver: Type) -> Verdict {
        let (current, pool) = (self.lattice.current, &self.class.pool);
        if receiver == current {
            return Ok(());
        }
        let (hierarchy, text) = (&mut *self.lattice.hierarchy, |text| self.budget.read(text));
        let owner = text(pool.class_name(pool.class_index(index)));
        if !hierarchy.is_superclass_of_current(owner)
            || !hierarchy.is_protected_elsewhere(
                owner,
                text(pool.member_name(index)),
                text(pool.descriptor(index)),
            )?
        {
            return Ok(());
        }
        // `Object` may stand for any interface, but not to reach its own protected methods.
        if receiver != Type::OBJECT && self.lattice.is_assignable(receiver, current)? {
            return Ok(());
        }
        let [found, expected] = [receiver, current].map(|of| self.lattice.describe(of));
        reject(format!(
            "Bad access to protected data\nType {found} is not assignable to {expected}"
        ))
    }
}
