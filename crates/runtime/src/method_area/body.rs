//! A method's *body*: its bytecode, together with the constant pool that the bytecode indexes.
//!
//! A method is an identity: a name, a descriptor and flags, to which other classes link. What it
//! does can change, when a debugger or an agent redefines its class. Calls then get the new body,
//! while frames that are already running keep the old one. So whatever runs or describes bytecode
//! holds a body, and does not ask the method again.
//!
//! Invariant: a body never changes, and lasts as long as its class's arena.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use classfile::{Access, Code, Member};

use crate::{Method, RuntimeConstantPool};

#[non_exhaustive]
pub struct MethodBody {
    pub method: &'static Method,
    /// The `Code` attribute (JVMS 4.7.3): the bytecode, the sizes of the local variable table and
    /// the operand stack, the exception table and the debugging tables.
    pub code: Code<'static>,
    pub pool: &'static RuntimeConstantPool,
    /// The method's entry in the class file of `pool`.
    pub member: Member<'static>,
    /// 0 for the body that the class was defined with, and one more for each replacement.
    pub version: u32,
}

impl MethodBody {
    /// The source line of the instruction at `pc`.
    pub fn line(&self, pc: u32) -> Option<u16> {
        self.code.line_number(self.pool, pc)
    }
}

impl PartialEq for MethodBody {
    fn eq(&self, other: &MethodBody) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for MethodBody {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} version {}", self.method, self.version)
    }
}

impl Method {
    /// The body that a call gets now; `None` for native and abstract methods.
    #[inline]
    pub fn body(&self) -> Option<&'static MethodBody> {
        // SAFETY: the pointer is null or to a body that the class's arena owns.
        unsafe { self.body.load(Acquire).as_ref() }.or_else(|| self.first_body())
    }

    /// Whether its body has ever been replaced.
    #[inline]
    pub fn is_redefined(&self) -> bool {
        // SAFETY: as in `body`.
        unsafe { self.body.load(Acquire).as_ref() }.is_some_and(|body| body.version > 0)
    }

    /// The `Code` attribute of the present body.
    #[inline]
    pub fn code(&self) -> Option<Code<'static>> {
        self.body().map(|body| body.code)
    }

    /// Most methods never run, so the first body is made on first use.
    fn first_body(&self) -> Option<&'static MethodBody> {
        let body = self.new_body(self.class().pool(), self.member, 0)?;
        let address = std::ptr::from_ref(body).cast_mut();
        let raced = self
            .body
            .compare_exchange(std::ptr::null_mut(), address, AcqRel, Acquire);
        match raced {
            Ok(_) => {
                crate::notify(|listener| listener.body_needed(body.method));
                Some(body)
            }
            Err(_) => self.body(),
        }
    }

    /// Makes `member`, a method of `pool`'s class file, the body of future calls. Returns `None`,
    /// having changed nothing, unless both it and this method have bytecode.
    ///
    /// # Safety
    /// `member` has this method's descriptor and flags, its bytecode has been verified, and `pool`
    /// belongs to this method's class. Replacements of one method do not race. The caller has the
    /// engine drop the code that it made from the old body.
    pub unsafe fn replace_body(
        &self,
        pool: &'static RuntimeConstantPool,
        member: Member<'static>,
    ) -> Option<&'static MethodBody> {
        let body = self.new_body(pool, member, self.body()?.version + 1)?;
        self.body
            .store(std::ptr::from_ref(body).cast_mut(), Release);
        Some(body)
    }

    fn new_body(
        &self,
        pool: &'static RuntimeConstantPool,
        member: Member<'static>,
        version: u32,
    ) -> Option<&'static MethodBody> {
        if self.is(Access::NATIVE | Access::ABSTRACT) {
            return None;
        }
        let body = MethodBody {
            // SAFETY: a method never moves, and its arena owns the body too.
            method: unsafe { &*std::ptr::from_ref(self) },
            code: member.code(pool)?,
            pool,
            member,
            version,
        };
        Some(self.class().arena.own(body, 0))
    }
}
