package forge

import (
	"net/http"
	"regexp"
	"sync"
)

var lfsPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/([^/]+)/([^/]+)\.git/info/lfs/(?:objects/(\w+)|locks/verify)$`)
})

// serveLFS serves the batch API of Git LFS, and its objects. It has no locks.
func (c *call) serveLFS() {
	match := lfsPath().FindStringSubmatch(c.request.URL.Path)
	var ask struct {
		Operation string
		Objects   []struct {
			OID  string
			Size int
		}
	}
	if match[3] == "batch" {
		c.decode(&ask)
	}
	stores := c.request.Method == http.MethodPut
	if _, admitted := c.admitGit(match[1], match[2], stores || ask.Operation == "upload"); !admitted {
		return
	}
	defer c.lock()()
	switch {
	case match[3] == "":
		c.send(notFound())
	case stores:
		c.repo.lfs[match[3]] = c.body
	case match[3] != "batch":
		c.out.Write(c.repo.lfs[match[3]])
	default:
		var objects []object
		for _, asked := range ask.Objects {
			one := object{"oid": asked.OID, "size": asked.Size}
			if _, has := c.repo.lfs[asked.OID]; !has && ask.Operation == "download" {
				one["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist on the server"}
			} else if !has || ask.Operation == "download" {
				address := c.repo.CloneURL + "/info/lfs/objects/" + asked.OID
				one["actions"] = object{ask.Operation: object{"href": address}}
			}
			objects = append(objects, one)
		}
		c.send(ok(object{"objects": objects}))
	}
}
