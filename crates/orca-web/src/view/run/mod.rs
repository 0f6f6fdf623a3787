//! A run's page: its heading and findings, a stage for one of four views, and the dock.

mod agents;
mod axis;
mod context;
mod conversation;
mod critical_path;
mod dock;
mod graph;
mod heading;
mod inspector;
mod lane;
mod node;
mod page;
mod review;
mod stage;
mod timeline;
mod turn;
mod variants;

pub(super) use self::page::page;
