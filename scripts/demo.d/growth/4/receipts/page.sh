#!/bin/sh
# Prints a receipt as a web page: page.sh AMOUNT NAME...
amount=$1
shift
echo '<!doctype html>'
echo '<title>Receipt</title>'
echo '<table>'
sh share.sh "$amount" $# | while read -r share; do
    echo "<tr><td>$1<td>$share"
    shift
done
echo "<tr><th>Total<th>$amount"
echo '</table>'
