#!/bin/sh
sh receipts/text.sh 10.00 first second third | grep -q '^first  *3.34$'
