"""An HTTP server that tags, matches, reranks, masks and searches. It needs the extra `serve`."""
