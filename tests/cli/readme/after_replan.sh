# shellcheck shell=sh
# What the guide types after `scripts/demo --gitea`. PULL is the replacement's address in the API.

show 'git autoforge log issue-1'
show 'git autoforge doctor'
show 'git autoforge run --pr 3 --yes'
# Gitea refuses a merge until it has tried one itself.
curl --silent --show-error --fail --retry 20 --retry-delay 1 --retry-all-errors \
    --header "Authorization: token $GITEA_TOKEN" --header 'Content-Type: application/json' \
    --data '{"Do": "merge"}' "$PULL/merge"
show 'git autoforge status 3'

git fetch --quiet origin
git switch --quiet --create whole origin/main
# shellcheck disable=SC2016 # these are the scripts' own arguments
{
    sed -i '2a case $1 in *.*) ;; *) set -- "$1.00" "$2" ;; esac' share.sh
    echo '[ "$(sh share.sh 9 1)" = 9.00 ]' >tests/whole-amount.sh
}
git add --all
git commit --quiet --message 'Take an amount with no cents'
show 'git autoforge prove'

git switch --quiet --create careless origin/main
echo 'echo Thank you' >>share.sh
git rm --quiet tests/spare-cents.sh
git commit --quiet --all --message 'Thank the guests'
show 'git autoforge prove' 1

git switch --quiet --create notify origin/main
printf 'TOKEN=xox%s-731904628815-5520871934462-%s\n' b Hq7Zk2VtN9cXw4LbR8sJd3Pm >notify.sh
git add --all
git commit --quiet --message 'Tell the team'
show 'git autoforge hook install'
show 'git push origin notify' 1

mkdir ~/.ssh
echo 'a key' >~/.ssh/id_ed25519
git config autoforge.agent.sandbox require
show "git -c autoforge.validation.commands='cat ~/.ssh/id_ed25519' autoforge validate" 1
