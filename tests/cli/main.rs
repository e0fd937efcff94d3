//! Every test that drives the real binary, in one program so that it is linked once.

mod agents;
mod contract;
mod edit;
mod gate;
mod gitea;
mod github;
mod messages;
mod proof;
mod quick;
mod readme;
mod recovery;
mod replan;
mod run;
mod setup;
mod split;
mod status;
mod support;
mod validate;
