//! Yarn's opcodes, which its crate does not export.

pub const JUMP_TO: i32 = 0;
pub const RUN_LINE: i32 = 2;
pub const RUN_COMMAND: i32 = 3;
pub const ADD_OPTION: i32 = 4;
pub const SHOW_OPTIONS: i32 = 5;
pub const PUSH_STRING: i32 = 6;
pub const PUSH_FLOAT: i32 = 7;
pub const JUMP_IF_FALSE: i32 = 10;
pub const POP: i32 = 11;
pub const CALL: i32 = 12;
pub const STOP: i32 = 15;
pub const RUN_NODE: i32 = 16;
