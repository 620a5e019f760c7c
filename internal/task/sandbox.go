package task

// The back ends of a sandbox, and the words that leave the choice open.
const (
	SandboxOff    = "off"
	SandboxNative = "native"
	SandboxDocker = "docker"
	// SandboxAuto is native where that works, and else none.
	SandboxAuto = "auto"
	// SandboxAny is whichever back end is there.
	SandboxAny = "on"
)

// The networks that a sandbox can have.
const (
	// NetworkPrivate leads everywhere but to the machine that Temper runs on.
	NetworkPrivate = "private"
	NetworkHost    = "host"
	NetworkBridge  = "bridge"
	NetworkNone    = "none"
)

// SandboxSpec says what confines a task's agent, set-up commands and checks.
type SandboxSpec struct {
	Backend string `json:"backend,omitempty"`
	// Missing says why there is none, where one would have been used.
	Missing string `json:"missing,omitempty"`
	// Unasked is true where there is one only because it could be had.
	Unasked bool   `json:"unasked,omitempty"`
	Network string `json:"network,omitempty"`
	// Hosts can be reached although the network is none, or although they are on the host's loopback.
	Hosts []string `json:"hosts,omitempty"`
	// Read and Write are paths of the user's that are there inside too.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`

	// Memory caps a container. It caps the native sandbox only if the user asked for it: that has its own default.
	Memory      string `json:"memory,omitempty"`
	MemoryAsked bool   `json:"memory_asked,omitempty"`

	// The rest is for Docker. ImageID is what Image named when the task last started.
	Image     string `json:"image,omitempty"`
	ImageID   string `json:"image_id,omitempty"`
	Volume    string `json:"volume,omitempty"`
	Processes int    `json:"processes,omitempty"`
}

// Confines reports whether there is a sandbox.
func (s SandboxSpec) Confines() bool { return s.Backend == SandboxNative || s.Backend == SandboxDocker }

// ServiceSpec says how to start what a project's tests talk to, such as a database.
type ServiceSpec struct {
	Start []string `json:"start,omitempty"`
	Stop  []string `json:"stop,omitempty"`
	// Ports names variables, each of which gets a free port.
	Ports []string `json:"ports,omitempty"`
	// Tree holds the files that the commands run in. It is the user's, also for a step that builds on agents' work.
	Tree Snapshot `json:"tree,omitempty"`
}

// Wanted reports whether there is anything to do.
func (s ServiceSpec) Wanted() bool { return len(s.Start)+len(s.Stop)+len(s.Ports) > 0 }
