package platform

import (
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

var (
	// anotherKey matches the beginning of a key, whose data always starts with the length of its type.
	anotherKey = regexp.MustCompile(`(ssh|ecdsa|sk)-\S+\s+AAAA`)
	// notPlain matches what YAML would read as more than text. Cluster API writes a key without quotes.
	notPlain = regexp.MustCompile(`^[^A-Za-z]|: | #|[^ -~]`)
)

// readKey reads a line of an authorized_keys file as OpenSSH does. It drops the comment, so that editing one replaces no machine.
func readKey(line string) (string, error) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
	key, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case strings.ContainsAny(line, "\r\n"):
		return "", errors.New("has several lines; give each key as an item of its own, on one line")
	case err != nil:
		return "", errors.New(`is no whole public key, such as "ssh-ed25519 AAAA..."; it may have been wrapped or cut short`)
	case anotherKey.MatchString(comment):
		return "", errors.New("holds two keys; give each as an item of its own")
	}
	read := strings.TrimSpace(strings.Join(options, ",") + " " + key.Type() + " " + base64.StdEncoding.EncodeToString(key.Marshal()))
	if notPlain.MatchString(read) || templateSyntax.MatchString(read) {
		return "", errors.New(`has an option with ": ", " #", a template's braces or a character beyond ASCII, which user data cannot carry`)
	}
	return read, nil
}

// authorizedKeys lets through a damaged key that the machines have already, so that their cluster can still be edited.
func authorizedKeys(asked *platformv1.SSH, had []string) (keys []string, _ *refusal) {
	if asked == nil {
		return nil, nil
	}
	for i, line := range asked.AuthorizedKeys {
		key, err := readKey(line)
		if err != nil {
			fields := strings.Fields(line)
			key = strings.Join(fields[:min(len(fields), 2)], " ")
			if _, damage := readKey(key); damage == nil || !slices.Contains(had, key) {
				return nil, invalid("ssh.authorizedKeys[%d] %v", i, err)
			}
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

func (r *renderer) watchKeys() {
	for _, key := range r.AuthorizedKeys {
		if _, err := readKey(key); err != nil {
			r.warn(platformv1.ReasonKeyDamaged, "in ssh.authorizedKeys, %.48q %v", key, err)
			return
		}
	}
}
