//! Reads and writes the output of `lua_dump`, as `ldump.c` lays it out.

use super::Instruction;

/// The mark and the version, the sizes of an instruction and of numbers, and a sample of each number.
const HEADER: [&[u8]; 4] = [
    b"\x1bLua\x54\0\x19\x93\r\n\x1a\n",
    &[4, 8, 8],
    &0x5678i64.to_ne_bytes(),
    &370.5f64.to_ne_bytes(),
];
/// An empty list, as it is written.
pub(super) const NO_CONSTANTS: &[u8] = &[0x80];
/// Stands for a line that is written in full, and not as a difference.
const ABSOLUTE_LINE: i8 = i8::MIN;
/// Lua expects such a line at least this often.
const MAX_DIFFERENCES: usize = 128;

type Text<'a> = Option<&'a [u8]>;

#[derive(Default)]
pub(super) struct Function<'a> {
    pub source: Text<'a>,
    pub first_line: usize,
    pub last_line: usize,
    /// The number of parameters, and whether it takes `...`.
    pub parameters: [u8; 2],
    pub registers: u8,
    pub code: Vec<Instruction>,
    /// As they were written.
    pub constants: &'a [u8],
    /// The text of each constant that is a string.
    pub strings: Vec<Text<'a>>,
    /// For each: whether it is a register of the enclosing function, its index there, and its kind.
    pub upvalues: Vec<[u8; 3]>,
    pub children: Vec<Function<'a>>,
    /// The line of each instruction.
    pub lines: Vec<usize>,
    /// Each with the instructions at which it starts and ends.
    pub locals: Vec<(Text<'a>, usize, usize)>,
    pub upvalue_names: Vec<Text<'a>>,
}

/// The file's top-level function.
pub(super) fn read(bytecode: &[u8]) -> Option<Function<'_>> {
    let mut reader = Reader(bytecode.strip_prefix(&HEADER.concat()[..])?);
    let (_upvalue_count, main) = (reader.array::<1>()?, reader.function()?);
    reader.0.is_empty().then_some(main)
}

pub(super) fn write(main: &Function<'_>) -> Vec<u8> {
    let mut writer = Writer(HEADER.concat());
    writer.0.push(main.upvalues.len() as u8);
    writer.function(main);
    writer.0
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    /// Seven bits to a byte, the highest first. The last byte has its top bit set.
    fn number(&mut self) -> Option<usize> {
        let bytes = self.bytes(self.0.iter().position(|byte| byte & 0x80 != 0)? + 1)?;
        Some(bytes.iter().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
    }

    fn text(&mut self) -> Option<Text<'a>> {
        self.number()?.checked_sub(1).map_or(Some(None), |len| self.bytes(len).map(Some))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    fn constants(&mut self) -> Option<(&'a [u8], Vec<Text<'a>>)> {
        let start = self.0;
        let strings = self.list(|reader| match reader.array::<1>()?[0] & 0xf {
            3 => reader.bytes(8).map(|_| None),
            4 => reader.text(),
            _ => Some(None),
        })?;
        Some((&start[..start.len() - self.0.len()], strings))
    }

    fn lines(&mut self, mut line: usize) -> Option<Vec<usize>> {
        let differences = self.list(|reader| reader.array().map(i8::from_ne_bytes))?;
        let mut absolute = self.list(|reader| reader.number().and(reader.number()))?.into_iter();
        let next = |difference| {
            line = match difference {
                ABSOLUTE_LINE => absolute.next()?,
                _ => line.checked_add_signed(difference.into())?,
            };
            Some(line)
        };
        differences.into_iter().map(next).collect()
    }

    /// Functions nest 200 deep, so this keeps its own frame small.
    fn function(&mut self) -> Option<Function<'a>> {
        let mut function = self.up_to_children()?;
        for _ in 0..self.number()? {
            function.children.push(self.function()?);
        }
        self.after_children(&mut function).map(|()| function)
    }

    #[inline(never)]
    fn up_to_children(&mut self) -> Option<Function<'a>> {
        let (source, first_line, last_line) = (self.text()?, self.number()?, self.number()?);
        let (parameters, [registers]) = (self.array()?, self.array()?);
        let code = self.list(|reader| reader.array().map(u32::from_ne_bytes).map(Instruction))?;
        let (constants, strings) = self.constants()?;
        let upvalues = self.list(Self::array)?;
        Some(Function {
            source,
            first_line,
            last_line,
            parameters,
            registers,
            code,
            constants,
            strings,
            upvalues,
            ..Function::default()
        })
    }

    #[inline(never)]
    fn after_children(&mut self, function: &mut Function<'a>) -> Option<()> {
        function.lines = self.lines(function.first_line)?;
        function.locals =
            self.list(|reader| Some((reader.text()?, reader.number()?, reader.number()?)))?;
        function.upvalue_names = self.list(Self::text)?;
        Some(())
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: usize) {
        let places = (0..=number.max(1).ilog2() / 7).rev();
        self.0.extend(
            places.map(|place| (number >> (7 * place)) as u8 & 0x7f | u8::from(place == 0) << 7),
        );
    }

    fn text(&mut self, text: &Text<'_>) {
        self.number(text.map_or(0, |text| text.len() + 1));
        self.0.extend(text.unwrap_or_default());
    }

    fn list<T>(&mut self, items: &[T], item: impl Fn(&mut Self, &T)) {
        self.number(items.len());
        items.iter().for_each(|each| item(self, each));
    }

    fn lines(&mut self, mut last: usize, lines: &[usize]) {
        let mut absolute = Vec::<[usize; 2]>::new();
        self.number(lines.len());
        for (pc, &line) in lines.iter().enumerate() {
            let is_due = pc - absolute.last().map_or(0, |[pc, _]| *pc) == MAX_DIFFERENCES;
            let difference = i8::try_from(line as i64 - last as i64).ok().filter(|_| !is_due);
            let difference = difference.unwrap_or(ABSOLUTE_LINE);
            absolute.extend((difference == ABSOLUTE_LINE).then_some([pc, line]));
            self.0.push(difference as u8);
            last = line;
        }
        self.list(&absolute, |writer, pair| pair.iter().for_each(|&number| writer.number(number)));
    }

    fn function(&mut self, function: &Function<'_>) {
        self.text(&function.source);
        self.number(function.first_line);
        self.number(function.last_line);
        self.0.extend(function.parameters);
        self.0.push(function.registers);
        self.list(&function.code, |writer, instruction| {
            writer.0.extend(instruction.0.to_ne_bytes())
        });
        self.0.extend(function.constants);
        self.list(&function.upvalues, |writer, upvalue| writer.0.extend(upvalue));
        self.list(&function.children, Self::function);
        self.lines(function.first_line, &function.lines);
        self.list(&function.locals, |writer, (name, start, end)| {
            writer.text(name);
            writer.number(*start);
            writer.number(*end);
        });
        self.list(&function.upvalue_names, Self::text);
    }
}
