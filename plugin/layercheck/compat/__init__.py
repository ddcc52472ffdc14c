"""What test files and scripts written for OpenVINO's own harness expect to find."""
