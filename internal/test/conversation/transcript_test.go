package conversation

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const indent = "    "

// A transcript has each line of a script, and below it one indented line for each row of the answer.
type transcript []exchange

type exchange struct {
	line string
	rows []string
}

func (t transcript) String() string {
	var text strings.Builder
	for _, e := range t {
		text.WriteString(strings.Join(append([]string{e.line}, e.rows...), "\n"+indent) + "\n")
	}
	return text.String()
}

func parseTranscript(text string) (t transcript) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if row, indented := strings.CutPrefix(line, indent); indented {
			t[len(t)-1].rows = append(t[len(t)-1].rows, row)
		} else {
			t = append(t, exchange{line: line})
		}
	}
	return t
}

var fieldPattern = regexp.MustCompile(`([\w.]+)=("(?:\\.|[^"\\])*"|\S*)`)

func fieldsOf(row string) map[string]string {
	fields := map[string]string{}
	for _, match := range fieldPattern.FindAllStringSubmatch(row, -1) {
		fields[match[1]] = match[2]
	}
	return fields
}

// fieldsRead are the fields of a row that the product reads, apart from some that only repeat a name.
var fieldsRead = strings.Fields(`
	account accounttype aclid acltype action affinitygroup.id algorithm allocated allowuserexpungerecovervm apikeyaccess arch
	associatednetworkid attached cidr cidrlist cloudstackversion conservemode cpunumber cpuspeed created deleteprotection
	deployasis description
	destcidrlist deviceid diskofferingid disksize displayname displaytext domainid egressdefaultpolicy endport fingerprint forvpc
	gateway guestiptype hypervisor icmpcode icmptype id ip4routing ipaddress ipaddressid iscustomized isdefault isfeatured isnsxenabled
	ispublic isready issourcenat isstaticnat keypairs kubernetesserviceenabled memory name netmask networkdomain networkid networkmode
	networkofferingconservemode networkofferingid networktype nic.deviceid nic.id nic.ipaddress nic.isdefault nic.macaddress
	nic.networkid number path privateendport privateport projectid protocol publicendport publicip publicipid publicport reason
	rootdisksize routingmode securitygroup.id securitygroupsenabled service.name service.provider.name serviceofferingid size startport
	tags.key tags.value templateid traffictype type userdataid userdatapolicy virtualmachineIds virtualmachineid virtualmachines.id
	vmguestip vmstate vpcid vpcofferingid zoneid`)

// valuesAt follows a path through objects and lists. It leaves out false and empty values, which a client cannot tell from none.
func valuesAt(value any, path []string) (found []string) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			found = append(found, valuesAt(element, path)...)
		}
	case row:
		if len(path) > 0 {
			return valuesAt(v[path[0]], path[1:])
		}
	case float64:
		return []string{strconv.FormatFloat(v, 'f', -1, 64)}
	case string, bool:
		if v != "" && v != false {
			return []string{fmt.Sprint(v)}
		}
	}
	return found
}

// names take out of an answer whatever a cloud chooses: IDs, times, addresses and row numbers.
type names struct {
	values map[string]string
	// variables has the latest variable for each value.
	variables map[string]string
	// spoken are the addresses that the script itself gave.
	spoken map[string]bool
}

func newNames() *names {
	return &names{values: map[string]string{}, variables: map[string]string{}, spoken: map[string]bool{}}
}

func (n *names) bind(variable, value string) {
	n.values[variable], n.variables[value] = value, variable
}

func (n *names) spoke(value string) {
	for _, address := range addressPattern.FindAllString(value, -1) {
		n.spoken[address] = true
	}
}

var (
	addressPattern = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b`)
	// fixedAddress is a netmask, a version, or the start of a range that no cloud chooses from.
	fixedAddress = regexp.MustCompile(`^(0|4|10|100|198|255)\.\d+\.\d+\.0$|^255\.`)
	chosen       = []struct {
		pattern     *regexp.Regexp
		placeholder string
	}{
		{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<id>"},
		{regexp.MustCompile(`talk[a-z2-7]{8}`), "<account>"},
		{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+[+-]\d{4}`), "<time>"},
		{regexp.MustCompile(`^([0-9a-f]{2}:){5}[0-9a-f]{2}$`), "<mac>"},
		{regexp.MustCompile(`\b(ROOT|DATA)-\d+`), "<disk>"},
		{regexp.MustCompile(`\bcs[0-9a-f]+cloud\.internal`), "<domain>"},
		{regexp.MustCompile(`\b(i-\d+-\d+|r-\d+)-[A-Z]+`), "<instance>"},
		{addressPattern, "<address>"},
	}
	longText = regexp.MustCompile(`a{40,}`)
	// The server's messages have row numbers, and dumps of whole objects.
	dump      = regexp.MustCompile(`\{.*\}`)
	rowNumber = regexp.MustCompile(`(?i)(\b(?:id|rule|vms?|vpc|zone|template|find|acl|ntwk|acct|vol)[:= \[]+|<address>-)\d+\b`)
)

func (n *names) plain(text string) string {
	for _, kind := range chosen {
		text = kind.pattern.ReplaceAllStringFunc(text, func(value string) string {
			if variable := n.variables[value]; variable != "" {
				return "$" + variable
			}
			if n.spoken[value] || fixedAddress.MatchString(value) {
				return value
			}
			return kind.placeholder
		})
	}
	return longText.ReplaceAllStringFunc(text, func(letters string) string { return fmt.Sprint("$text", len(letters)) })
}

func (n *names) sentence(text string) string {
	return rowNumber.ReplaceAllString(dump.ReplaceAllString(n.plain(text), "{}"), "$1<n>")
}

// describe quotes a number that came as text, because a client must know which it is.
func (n *names) describe(r row, fields []string) string {
	described := map[string]string{}
	for _, field := range fields {
		values := valuesAt(r, strings.Split(field, "."))
		for i, value := range values {
			values[i] = n.plain(value)
		}
		text := strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), ",")
		_, notNumber := strconv.Atoi(text)
		if _, isText := r[field].(string); strings.Contains(text, " ") || isText && notNumber == nil {
			text = strconv.Quote(text)
		}
		if text != "" {
			described[field] = field + "=" + text
		}
	}
	return strings.Join(slices.Sorted(maps.Values(described)), " ")
}
