package simulator

// osType's name is its description.
type osType struct {
	record
	category string
}

var osTypeCommands = []command{
	{name: "listOsTypes", run: (*cloud).listOSTypes, params: paged(ref("id", kindOSType), text("description"))},
}

// seedOSTypes begins with the type of the seeded and staged templates.
func (c *cloud) seedOSTypes() {
	for _, def := range [][2]string{
		{"Other Linux (64-bit)", "Other"}, {"Ubuntu 22.04 LTS", "Ubuntu"}, {"Ubuntu 24.04 LTS", "Ubuntu"},
		{"Debian GNU/Linux 12 (64-bit)", "Debian"}, {"CentOS 7", "CentOS"}, {"CentOS 7.2", "CentOS"},
	} {
		c.osTypes.add(&osType{record: c.newRecord(kindOSType, def[0], nil), category: def[1]})
	}
}

type osTypeResponse struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Description  string `json:"description"`
	CategoryID   string `json:"oscategoryid"`
	CategoryName string `json:"oscategoryname"`
	UserDefined  bool   `json:"isuserdefined"`
}

func (c *cloud) listOSTypes(r *request) (any, error) {
	return listing[*osType, osTypeResponse]{
		key: "ostype", rows: c.osTypes.rows,
		match: func(o *osType) bool { return r.like("description", o.name) },
		view: func(o *osType) osTypeResponse {
			return osTypeResponse{
				ID: o.id, Name: o.name, Description: o.name, CategoryID: derivedUUID(c.root.id, o.category), CategoryName: o.category,
			}
		},
	}.all(c, r)
}
