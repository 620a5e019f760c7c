package condense

import (
	"encoding/binary"
	"strings"
)

// A prefilter lets most lines of a log go by at the cost of one look at each byte.
type prefilter struct {
	// stems has, by hash, four bytes of each phrase that gives a line weight.
	stems [1 << 12]uint32
	// alike counts lines that differ only in their numbers and ids, and akin those
	// that have the same stems, and the same few words after the first of them.
	alike, akin counter
}

// A counter counts the most recent of many things, by their hashes.
type counter [1 << 12]struct {
	hash  uint64
	count int
}

func (t *counter) of(hash uint64) *int {
	entry := &t[hash>>52]
	if entry.hash != hash {
		entry.hash, entry.count = hash, 0
	}
	return &entry.count
}

func slot(four uint32) uint32 { return four * 2654435761 >> 20 }

func newPrefilter() (s prefilter) {
	// small sets the bit that makes each of four letters a small one.
	const small = 0x20202020
	const stems = "erro|err!|fail|fata|pani|xcep|sert|ceba|xpec|t fo|such|deni|.go:|t ok|____|✖ |● |##[g|##[s|exit| " +
		"***|o sp|f me|segm|d re|kill|d ou|refu|unab|cann|ld n|unau"
	for stem := range strings.SplitSeq(stems, "|") {
		four := binary.BigEndian.Uint32([]byte(stem)) | small
		s.stems[slot(four)] = four
	}
	return s
}

// find returns where a line's first stem starts, or -1, and a hash of all its stems.
func (s *prefilter) find(line []byte) (first int, stems uint64) {
	// Pytest and apt mark a line with one letter.
	first = -1
	if line[0] == 'E' || line[0] == '>' {
		first = 0
	}
	var four uint32
	for i, b := range line {
		four = four<<8 | uint32(b|0x20)
		if s.stems[slot(four)] == four {
			stems = stems*31 + uint64(four)
			if first < 0 {
				first = i - 3
			}
		}
	}
	return first, stems
}

// shape hashes text without its decimal and hexadecimal digits.
func shape(seed uint64, text []byte) uint64 {
	const digits = uint64(0x3ff) | uint64(0x3f)<<('a'-'0')
	hash := 14695981039346656037 ^ seed
	for _, b := range text {
		if digits>>(b-'0')&1 == 0 {
			hash = (hash ^ uint64(b)) * 1099511628211
		}
	}
	return hash
}

// weigh weighs a line that is not empty, unless there has been a flood of its like.
// What a runner says is never a flood.
func (s *prefilter) weigh(line []byte) (int, mark) {
	const often, flood, fewWords = 3, 500, 14
	line = line[:min(len(line), 2*weighedBytes)]
	first, stems := s.find(line)
	if first < 0 {
		return noise, unmarked
	}
	akin := s.akin.of(shape(stems, line[max(first-2, 0):min(first+fewWords, len(line))]))
	if *akin >= flood {
		return noise, unmarked
	}
	text, alike := Plain(string(line)), s.alike.of(shape(0, line))
	weight, mark := weighInJob(text[:min(len(text), weighedBytes)])
	if mark == unmarked {
		*akin, *alike = *akin+1, *alike+1
	}
	if *alike > often {
		weight = min(weight, hint)
	}
	return weight, mark
}
