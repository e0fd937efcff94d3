//! The file tools, through the real binary.

mod apply_patch;
mod blocks;
mod every_format;
mod hashline;
mod mcp;
mod paths;
mod read_grep_write;
mod replace;
mod sloppy;
mod work;
