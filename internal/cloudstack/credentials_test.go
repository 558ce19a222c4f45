package cloudstack

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/cert"
)

func secretWith(key, value string) map[string][]byte {
	data := map[string][]byte{
		KeyAPIURL:    []byte("https://cloud.example.com/client/api"),
		KeyAPIKey:    []byte(testAPIKey),
		KeySecretKey: []byte(testSecretKey),
	}
	data[key] = []byte(value)
	return data
}

func TestParseCredentialsAcceptsWhatPeopleWrite(t *testing.T) {
	const standard = "https://cloud.example.com/client/api"
	for _, tc := range []struct {
		key, value, url string
		insecure        bool
	}{
		{KeyAPIURL, "https://cloud.example.com", standard, false},
		{KeyAPIURL, " https://Cloud.Example.com/\n", standard, false},
		{KeyAPIURL, "https://cloud.example.com/client/#/dashboard", standard, false},
		{KeyAPIURL, "https://cloud.example.com/client/api/", standard, false},
		{KeyAPIURL, "http://[::1]:8080/cs", "http://[::1]:8080/cs/client/api", false},
		{KeyAPIURL, "https://cloud.example.com/compute/api", "https://cloud.example.com/compute/api", false},
		{KeyAPIKey, testAPIKey + "\r\n", standard, false},
		{KeyVerifySSL, "FALSE\n", standard, true},
		{KeyVerifySSL, "True", standard, false},
		{"installation", "blue", standard, false},
	} {
		got, err := ParseCredentials(secretWith(tc.key, tc.value))
		want := Credentials{URL: tc.url, APIKey: testAPIKey, SecretKey: testSecretKey, InsecureSkipVerify: tc.insecure}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s=%q: error %v, -want +got:\n%s", tc.key, tc.value, err, diff)
		}
	}
}

func TestParseCredentialsNamesTheKeyAndNotItsValue(t *testing.T) {
	for _, tc := range [][2]string{
		{KeyAPIURL, ""}, {KeyAPIURL, "hunter2"}, {KeyAPIURL, "ftp://hunter2"}, {KeyAPIURL, "http://hunter2"},
		{KeyAPIURL, "HTTP://127.0.0.1.hunter2"},
		{KeyAPIURL, "https://me:hunter2@cloud.example.com"}, {KeyAPIURL, "https://cloud.example.com?apiKey=hunter2"},
		{KeyAPIKey, " \n"}, {KeySecretKey, "hunter2\nhunter2"}, {KeyVerifySSL, "hunter2"}, {KeyCACert, "hunter2"},
	} {
		_, err := ParseCredentials(secretWith(tc[0], tc[1]))
		wantKind(t, err, InvalidCredentials, tc[0])
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error quotes the value: %v", err)
		}
	}
}

func TestAConfigurationFileIsToldWhichKeysAreWanted(t *testing.T) {
	for _, file := range []string{
		"prompt = >\r\n[localcloud]\r\nurl = https://cloud.example.com\r\napikey = hunter2\r\nsecretkey = hunter2\r\n",
		"[Global]\napi-url = https://cloud.example.com\napi-key = hunter2\nsecret-key = hunter2\n",
	} {
		_, err := ParseCredentials(map[string][]byte{"config": []byte(file)})
		wantKind(t, err, InvalidCredentials, "CloudMonkey", KeyAPIURL, KeyAPIKey, KeySecretKey)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error quotes the value: %v", err)
		}
	}
}

func TestPrintingShowsNoSecret(t *testing.T) {
	creds := testCredentials("https://cloud.example.com")
	client := must(newTestPool(t, Options{}).Client(creds, Scope{}))
	for _, v := range []any{creds, &creds, struct{ C Credentials }{creds}, client, VMSpec{UserData: []byte(testSecretKey)}} {
		out := fmt.Sprintf("%v %+v %#v %s %q", v, v, v, v, v) + string(must(json.Marshal(v)))
		if strings.Contains(out, testAPIKey) || strings.Contains(out, testSecretKey) || strings.Contains(out, "dGhlLXNl") {
			t.Errorf("%T prints a secret: %s", v, out)
		}
	}
}

func TestPlainHTTPMustBeMeant(t *testing.T) {
	secret := secretWith(KeyAPIURL, "http://192.0.2.1:8080")
	for value, allowed := range map[string]bool{"": false, "false": false, "yes": false, "true": true, "True\n": true} {
		secret[KeyAllowHTTP] = []byte(value)
		if _, err := ParseCredentials(secret); (err == nil) != allowed || !allowed && !strings.Contains(err.Error(), KeyAllowHTTP) {
			t.Errorf("with %q: %v", value, err)
		}
	}
}

func TestNoCertificateOfABundleIsDropped(t *testing.T) {
	whole, _, err := cert.GenerateSelfSignedCertKey("cloud.example.com", nil, nil)
	check(err)
	must(ParseCredentials(secretWith(KeyCACert, string(whole))))
	wantKind(t, errOf(ParseCredentials(secretWith(KeyCACert, string(whole[:len(whole)-200])))), InvalidCredentials, "damaged")
}
