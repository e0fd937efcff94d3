#!/bin/sh
if sh share.sh 10.00 0; then
    echo "a bill among 0 people is not refused"
    exit 1
fi
