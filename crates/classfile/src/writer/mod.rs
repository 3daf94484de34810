//! Writes class files: those that the VM spins for lambdas and their kin, and those that tests need.
//!
//! Nothing is checked and no stack maps are made, so a class with branches passes the verifier only
//! as version 50 or older.
//!
//! ```
//! use minijvm_classfile::writer::ClassWriter;
//! use minijvm_classfile::{Access, BinaryOp, ClassFile, Bytecode, Kind};
//!
//! let mut class = ClassWriter::new(61, Access::PUBLIC, "Sum", "java/lang/Object");
//! class.method(Access::STATIC, "add", "(JJ)J", |code| {
//!     code.load_parameters("(JJ)J", 0);
//!     code.emit(Bytecode::Binary(Kind::Long, BinaryOp::Add)).return_value("J");
//! });
//! assert_eq!(ClassFile::parse(&class.finish().unwrap()).unwrap().name(), "Sum");
//! ```

mod code;
mod pool;

pub use code::{CodeWriter, Label};
pub use pool::PoolWriter;

use crate::class::MAGIC;
use crate::{Access, descriptor};

/// The class has more constants, or a longer name, method or branch, than the format can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the class is too large for the class-file format")]
pub struct TooLarge;

fn put(bytes: &mut Vec<u8>, values: &[u16]) {
    bytes.extend(values.iter().flat_map(|value| value.to_be_bytes()));
}

/// Rows preceded by their number.
#[derive(Default)]
struct Table {
    count: usize,
    bytes: Vec<u8>,
}

impl Table {
    /// Adds a row that starts with `values`. The rest of it may be appended to the result.
    fn row(&mut self, values: &[u16]) -> &mut Vec<u8> {
        self.count += 1;
        put(&mut self.bytes, values);
        &mut self.bytes
    }

    fn attribute(&mut self, pool: &mut PoolWriter, name: &str, body: &[u8]) {
        let row = self.row(&[pool.utf8(name)]);
        row.extend((body.len() as u32).to_be_bytes());
        row.extend(body);
    }

    fn write(&self, pool: &mut PoolWriter, out: &mut Vec<u8>) {
        put(out, &[pool.narrow(self.count)]);
        out.extend(&self.bytes);
    }
}

pub struct ClassWriter {
    pub pool: PoolWriter,
    major: u16,
    /// The access flags, the class and its superclass.
    header: [u16; 3],
    interfaces: Table,
    fields: Table,
    methods: Table,
    attributes: Table,
}

impl ClassWriter {
    pub fn new(major: u16, access: Access, name: &str, super_name: &str) -> Self {
        let mut pool = PoolWriter::default();
        let header = [access.bits(), pool.class(name), pool.class(super_name)];
        let [interfaces, fields, methods, attributes] = Default::default();
        Self {
            pool,
            major,
            header,
            interfaces,
            fields,
            methods,
            attributes,
        }
    }

    pub fn interface(&mut self, name: &str) -> &mut Self {
        self.interfaces.row(&[self.pool.class(name)]);
        self
    }

    pub fn field(&mut self, access: Access, name: &str, descriptor: &str) -> &mut Self {
        self.fields.row(&[
            access.bits(),
            self.pool.utf8(name),
            self.pool.utf8(descriptor),
            0,
        ]);
        self
    }

    /// Adds an abstract or native method.
    pub fn declare_method(&mut self, access: Access, name: &str, descriptor: &str) -> &mut Self {
        self.methods.row(&[
            access.bits(),
            self.pool.utf8(name),
            self.pool.utf8(descriptor),
            0,
        ]);
        self
    }

    /// Adds a method whose code `body` writes.
    pub fn method(
        &mut self,
        access: Access,
        name: &str,
        descriptor: &str,
        body: impl FnOnce(&mut CodeWriter),
    ) -> &mut Self {
        let arguments =
            descriptor::parameter_slots(descriptor) + usize::from(!access.contains(Access::STATIC));
        let mut code = CodeWriter::new(&mut self.pool, arguments);
        body(&mut code);
        let (code, mut attributes) = (code.finish(), Table::default());
        attributes.attribute(&mut self.pool, "Code", &code);
        let row = self.methods.row(&[
            access.bits(),
            self.pool.utf8(name),
            self.pool.utf8(descriptor),
        ]);
        attributes.write(&mut self.pool, row);
        self
    }

    /// Adds an attribute to the class.
    pub fn attribute(&mut self, name: &str, body: &[u8]) -> &mut Self {
        self.attributes.attribute(&mut self.pool, name, body);
        self
    }

    pub fn finish(mut self) -> Result<Vec<u8>, TooLarge> {
        let mut out = MAGIC.to_be_bytes().to_vec();
        put(&mut out, &[0, self.major]);
        self.pool.write(&mut out);
        put(&mut out, &self.header);
        for table in [self.interfaces, self.fields, self.methods, self.attributes] {
            table.write(&mut self.pool, &mut out);
        }
        if self.pool.overflowed {
            Err(TooLarge)
        } else {
            Ok(out)
        }
    }
}
