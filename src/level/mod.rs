//! Level frames and enemy kinds.
