"""Takes each limit of docs/limits.md just past its stated value, with the real command under a memory and CPU cap."""
