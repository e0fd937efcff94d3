#!/bin/sh
[ "$(sh tips/add.sh 10.00 15)" = 11.50 ]
