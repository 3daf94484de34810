//! Calls through method handles that are constants, as those in `static final` fields are.
//!
//! A handle is a chain of small methods, each of which finds the next in a final field. Once the
//! first object is known, so is the whole chain, and inlining leaves only the call at its end.

use runtime::{ClassState, Method, field};

use super::Builder;
use super::calls::Call;
use crate::ir::{MemberCall, Operand};

impl Builder<'_> {
    /// The method that the call will reach, if that can be told now.
    pub(super) fn member_target(
        &mut self,
        call: &Call,
        how: MemberCall,
    ) -> Option<&'static Method> {
        let (_, operand) = match how {
            MemberCall::InvokeBasic => call.arguments.first()?,
            _ => call.arguments.last()?,
        };
        let Operand::Object(root) = operand else {
            return None;
        };
        let cx = self.cx;
        let mut member = cx.object_in(root.0)?;
        if how == MemberCall::InvokeBasic {
            // The JDK may give the handle a faster form later, but the old one stays right.
            let form = member.reference(field!("java/lang/invoke/MethodHandle", "form"))?;
            member = form.reference(field!("java/lang/invoke/LambdaForm", "vmentry"))?;
        }
        let resolved = member.reference(field!("java/lang/invoke/MemberName", "method"))?;
        let mut method = resolved.target_method()?;
        if how == MemberCall::LinkToVirtual && !method.is_statically_bound() {
            if method.class().is_interface() {
                return None;
            }
            method = self.program.only_selection(method.class(), method)?;
        }
        if method.class().state() == ClassState::Loaded || method.is_signature_polymorphic() {
            return None;
        }
        // As a constant of the code, this keeps the method's class loaded.
        self.new_constant(resolved);
        Some(method)
    }
}
