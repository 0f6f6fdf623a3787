//! The tools of orca-viz for a coordinating agent, over the Model Context Protocol.
