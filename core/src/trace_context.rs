//! The context through which a mechanic writes an entity's trace fields.

use serde_json::{Map, Value};
use teeter_ecs::Entity;

use crate::static_world::StaticWorld;
use crate::world::World;

/// The argument of a trace hook. The engine has already written the `position`, `rotation` and
/// `solid` fields.
pub struct TraceContext<'a> {
    /// The entity being traced.
    pub entity: Entity,
    /// The immutable state.
    pub static_world: &'a StaticWorld,
    /// The mutable state.
    pub world: &'a World,
    pub(crate) fields: Map<String, Value>,
}

impl TraceContext<'_> {
    /// Sets the field `name`, replacing any earlier value.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.to_owned(), value.into());
    }
}
