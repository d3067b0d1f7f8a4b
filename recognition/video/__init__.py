"""Video to joint signals: frames, boxes, tracks, pose."""
