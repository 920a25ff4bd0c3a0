# A slot's patterns, one on each line, in the markup of the sentences. "3* " before a pattern is its weight.

# People
per: |
  64* {han}
  11* {foreign}
  7* {nick}
  7* {latin}
  {pinyin}
  7* {wordy}
  2* {anon}
  2* {plain}
  {spaced}
han: "[{surname}{given}|PER]"
surname: |
  50* {common_surnames}
  30* {surnames}
  15* {rare_surnames}
  4* {compound_surnames}
  {common_surnames}{common_surnames}
given: |
  20* {character}
  50* {character}{character}
  22* {known_given_names}
  5* {word_names}
  3* {character9}{character9}
character: <{given_name_characters}/{given_name_characters}/{more_given_name_characters}>
wordy: |
  3* [{surname}{word_names}|PER]
  [{surname}{character}<军/国/民/平/新/东/林/海/山/江/生/文/明/安/成/华/光/家/学/中>|PER]
sur: "[<{common_surnames}/{surnames}/{surnames}/{rare_surnames}>|PER]"
nick: |
  8* [<小/老>{surnames}|PER]
  [<小/老>{rare_surnames}|PER]
  3* [<阿/小>{character}|PER]
  2* [{character9}{character9}|PER]
  3* [{character}{character}|PER]
  [<大{common_surnames}/{character}子/{character}儿>|PER]
  2* [{given_names}|PER]
  [<{given_name_characters}/{surnames}>|PER]<姐/哥/姐/哥/叔/姨>
plain: "[{word_like_names}|PER]"
pinyin: |
  2* [{pinyin_surnames} {syllables}<{syllables}/>|PER]
  [<{syllables}{syllables} {pinyin_surnames}/{pinyin_surnames}{syllables}{syllables}>|PER]
  [{upper_surnames}{slash}{upper_syllables}<{upper_syllables}/>|PER]
  [{upper_surnames} {upper_syllables}<{upper_syllables}/>|PER]
slash: /
anon: "[{surname}<某/某/某某/某{character}/*{character}/**/X{character}>|PER]"
spaced: "[{surname}< /  /　>{character}|PER]"
latin: |
  14* [{latin_names}|PER]
  4* [{latin_names} {latin_surnames}|PER]
  [<{pinyin_names} {latin_surnames}/{latin_surnames} {pinyin_names}>|PER]
foreign: |
  7* [{uyghur}<·/·///>{uyghur}|PER]
  [{uyghur}<{uyghur}{uyghur}/•{uyghur}/.{uyghur}/>|PER]
  2* [{tibetan_names}{tibetan_names}|PER]
  2* [<{mongolian_names}/{mongolian_names}/{uyghur_sounds}{character}>{mongolian_names}|PER]
  [{mongolian_names}|PER]
  [<{yi_surnames}{yi_given_names}/{japanese_surnames}{japanese_given_names}>|PER]
  3* {abroad}
uyghur: <{uyghur_names}/{uyghur_names}/{uyghur_sounds}{uyghur_sounds}<{uyghur_sounds}/{uyghur_sounds}{uyghur_sounds}/江/古丽/提>>
abroad: "[<{western_names}/{western_surnames}>|PER]"
famous: "[{famous_names}|PER]"

# Places
loc: |
  3* {city}
  [<{provinces}/{short_provinces}/{short_provinces}/{counties}/{short_counties}>|LOC]
  [<{countries}/{foreign_cities}/{short_provinces}/{counties}>|LOC]
city: "[{city_name}|LOC]"
city_name: <{capitals}/{capitals}/{short_cities}/{short_cities}/{cities}>
country: "[{countries}|LOC]"
abroadcity: "[{foreign_cities}|LOC]"
abbr: "[{country_abbreviations}|LOC]"
cn: "[{province_abbreviations}|LOC]"
nature: "[{landforms}|LOC]"
spot: "[<{landmarks}/{landmarks}/{capitals}<站/南站/东站/机场/火车站/体育馆>>|LOC]"
estate: "[<{estates}/{core}{estate_kinds}/{core}{estate_kinds}>|LOC]"
building: "[<{buildings}/{core}{building_kinds}/{core}{building_kinds}>|LOC]"
road: |
  3* [{streets}|LOC]
  3* [<{roads}/{roads}/{short_cities}/{two_character_names}><路/路/路/街/大道/大街/东路/西路/南路/北路/中路/一路/二路/三街/巷>|LOC]
town: "[{towns}|LOC]"
village: "[{villages}|LOC]"
region: |
  3* [{provinces}|LOC][{cities}|LOC][{counties}|LOC]
  2* [{cities}|LOC][{counties}|LOC]
  [{short_provinces}|LOC][{short_cities}|LOC]
  [{provinces}|LOC][{counties}|LOC]{town}
  [{provinces}|LOC] [{cities}|LOC] [{counties}|LOC]

# Addresses
addr: |
  30* [{area}{local}|ADDRESS]
  4* [<[{provinces}|LOC]{gap9}/[{provinces}|LOC]{gap9}/>[{cities}|LOC]{gap9}[{counties}|LOC]{gap9}<{town}{gap9}/>{local}|ADDRESS]
  4* [{area}{rural}|ADDRESS]
  3* {street}
street: "[{local}|ADDRESS]"
gap: |
  8* < />
  6* < / >
  ,
  ，
  -
  /
area: |
  8* [{provinces}|LOC][{cities}|LOC][{counties}|LOC]
  6* [<{cities}/{capitals}市>|LOC][{counties}|LOC]
  3* [<{capitals}/{short_cities}>|LOC][{counties}|LOC]
  2* [{short_provinces}|LOC][<{short_cities}/{cities}>|LOC]<[{counties}|LOC]/[{short_counties}|LOC]/>
  2* [{counties}|LOC]
  2* [<{cities}/{capitals}>|LOC]
  [{capitals}|LOC][{short_counties}|LOC]
  [{provinces}|LOC][<{counties}/{cities}>|LOC]
  [{provinces}|LOC][<{prefectures}/{cities}>|LOC][<{counties}/{cities}>|LOC]
  2* <[{provinces}|LOC]/>[{cities}|LOC][<高新区/经开区/经济技术开发区/高新技术产业开发区/工业园区/{roads}新区/保税区>|LOC]
  [中国|LOC][{capitals}|LOC][{counties}|LOC]
local: |
  8* <{town}///>{road}{number}
  6* <{town}///>{road}{number}{estate}{flat}
  5* <{town}///>{road}{number}{flat}
  6* <{town}///>{road}{number}< ////>{building}<{office}/{office}/{office}/>
  5* <{town}/{road}/{road}/>{estate}< /////>{flat}
  3* <{town}/{road}/{road}/>{building}{office}
  2* {road}{number}{office}
  {road}{1-2999}弄{1-120}号<{room}/{room}室/>
  {road}<与/和>{road}<交叉口/交汇处/路口><东北角/西南角/向东{1-9}00米/南{1-9}0米路西/>{building}<{office}/>
  {road}{number}<[{capitals}<大学/理工大学/师范大学>|ORG]/[{core}学院|ORG]><东区/南校区/北苑/><{1-30}号宿舍楼/学生公寓{1-30}栋/{1-30}舍{room}/菜鸟驿站>
  {town}[{roads}社区|LOC]<{road}{number}/{estate}{flat}>
  <{town}/{road}/>[{roads}工业区|LOC]<{1-30}号厂房/{letter}栋{zh 1-6}楼/{1-20}号仓库/{letter}区{1-30}栋>
  [{short_cities}<大学/学院/师范大学>|ORG]<{roads}校区/东区/><{1-30}舍/{1-30}号楼/宿舍{1-30}栋/{letter}区{1-20}栋>{room}
  <{road}/>{estate}<东门/北门/南门/{1-30}栋楼下><菜鸟驿站/快递柜/门卫室/{1-30}号商铺>
rural: |
  3* {town}{village}<{1-20}组/{zh 1-12}组/{zh 1-9}社/{1-9}队/><{1-300}号/{1-99}号>
  2* {town}{village}<{1-20}组/{zh 1-12}组/村委会/东头{1-60}号>
  {town}{village}{road}<{zh 1-9}巷/>{1-99}号
number: |
  10* {1-399}号
  3* {100-3999}号
  <{1-200}-{1-9}号/甲{1-60}号/{1-99}号院/{1-200}号附{1-20}号/{zh 1-99}号/{1-99}号之{zh 1-5}/{zh 1-5}段{1-300}号/{1-300}>
room: <{1-9}0{1-9}/{1-9}0{1-4}/{10-33}0{1-9}/{1-25}{10-20}>
letter: <A/A/B/B/C/D/E/F/A{1-9}/B{1-9}/T{1-5}>
flat: |
  6* {1-40}<栋/幢/号楼/号楼/座/#/#楼>{1-6}单元<{room}/{room}/{room}室/{room}号/{1-30}楼/{1-9}楼<东户/西户/左/右>>
  5* {1-40}<栋/幢/号楼/座/#>{room}<室/室/房//>
  3* {1-40}-<{1-6}-/>{room}<室//>
  2* {letter}<栋/座/区{1-20}栋>{room}<室/房//>
  2* {zh 1-20}<栋/号楼/幢><{zh 1-5}单元/><{room}/{zh 1-9}楼/{room}室/{zh 1-9}零{zh 1-4}>
  2* <{1-40}<栋/幢/号楼>/{1-6}单元{room}/{room}室/{1-20}号楼{1-6}门{room}/{1-30}栋{1-30}{letter}>
office: |
  4* <{letter}座/{letter}栋/{1-12}号楼/{1-12}幢/东塔/北楼//><{1-45}层/{1-45}楼/{room}室/{room}/{1-30}层{room}室/{zh 1-20}楼/{1-30}F>
  <{letter}座/{1-12}号楼/负一层{1-99}号/一楼{letter}{10-99}铺/{1-30}层{01-12}单元/{1-9}-{10-12}层/{letter}-{room}>
twaddr: |
  [<{100-999}//>{taiwan_districts}<[{roads}里|LOC]{1-30}鄰///>[{taiwan_roads}|LOC]<{zh 1-5}段/{1-5}段/><{1-300}巷/{1-300}巷{1-30}弄//>{1-400}號<{1-20}樓/{1-20}樓之{1-9}/{1-9}F/>|ADDRESS]
hkaddr: |
  [{hong_kong_districts}[{hong_kong_roads}|LOC]{1-400}號<[{core}<大廈/中心/廣場/花園>|LOC]/><{1-40}樓{letter}室/{1-40}樓{room}室/地下/{1-9}座{1-40}樓/{1-30}樓全層>|ADDRESS]

# Organisations
org: <{co}/{co}/{brand}/{brand}/{uni}/{bank}/{gov}/{hospital}/{institute}>
core: <{short_names}/{two_character_names}/{two_character_names}/{character}{character}>
trade: <{trades}/{more_trades}>
brand: |
  7* [{brands}|ORG]
  2* [{core}{trade}|ORG]
  [{core}|ORG]
  [<{makers}/{core}集团>|ORG]
co: |
  12* [<{city_name}/{city_name}/{short_provinces}/{counties}/>{core}<{trade}/{trade}/{trade}/{trade}{trade}/>{company_forms}|ORG]
  5* [<{core}/{core}/{core}/{brands}><{trade}/{trade}/>{bracketed}<有限公司/有限公司/股份有限公司/有限责任公司/{trade}有限公司>|ORG]
  [<{city_name}/>{core}<{trade}/><（集团）/(集团)><有限公司/股份有限公司/有限责任公司>|ORG]
  [<{city_name}/>{core}{trade}<有限公司/股份有限公司>{city_name}<分公司/办事处/第{zh 1-5}分公司>|ORG]
  2* [<{city_name}/>{core}<{trade}/{trade}厂/公司/集团>|ORG]
  [<中国/中{character}>{trade}<集团有限公司/总公司/第{zh 1-9}工程局有限公司/股份有限公司>|ORG]
  {fund}
bracketed: |
  3* （<{capitals}/{short_cities}/{short_provinces}/中国>）
  (<{capitals}/{short_cities}/{short_provinces}/中国>)
fund: |
  4* [<{city_name}/{short_counties}>{core}<{zh 1-9}号/{zh 1-3}期//><股权投资/创业投资/企业管理/投资管理/产业投资基金/科技/咨询><合伙企业/合伙企业/中心/企业><（有限合伙）/（有限合伙）/(有限合伙)/（普通合伙）>|ORG]
  [{core}<股权投资/私募基金>{bracketed}合伙企业<（有限合伙）/(有限合伙)>|ORG]
short_name: <{core}/{two_character_names}{two_character_names}/{two_character_names}<科技/股份/电子/建设/药业/实业/能源/智能/控股>/{two_character_names}<东方/四海/中原/长江/天山/华南/国际/时代>>
short: "[{short_name1}|ORG]"
defined: |
  3* [<{city_name}/{short_provinces}>{short_name1}<{trade}/><有限公司/股份有限公司/集团有限公司>|ORG]
  [{short_name1}<{trade}/>{bracketed}有限公司|ORG]
firm: |
  [<{capitals}/{capitals}市/{short_provinces}>{two_character_names}<{bracketed}//>律师事务所|ORG]
  [{two_character_names}会计师事务所<（特殊普通合伙）/(特殊普通合伙)/>|ORG]
shop: "[<{counties}////>{core}{shop_kinds}|ORG]"
han1shop: "[<{counties}///>{han1}{shop_kinds}|ORG]"
bank: |
  4* [{banks}|ORG]
  2* [{banks}<股份有限公司///><{city_name}分行/{capitals}{roads}路支行/{short_counties}支行>|ORG]
  [{short_cities}<银行/农商银行/农村商业银行>|ORG]
courier: "[{couriers}|ORG]"
uni: "[<{universities}/<{short_cities}/{short_provinces}><大学/师范大学/理工大学/职业技术学院/医科大学/财经大学/学院>>|ORG]"
school: "[<{cities}/{counties}/{short_cities}><第{zh 1-30}中学/{zh 1-9}中/实验小学/{roads}路小学/外国语学校/{core}幼儿园>|ORG]"
hospital: "[<{cities}/{counties}/{provinces}/{capitals}><人民医院/第{zh 1-6}人民医院/中医院/中心医院/妇幼保健院/儿童医院/协和医院/大学附属医院>|ORG]"
gov: |
  5* [<{cities}/{counties}/{provinces}/{cities}{counties}>{bureaus}|ORG]
  [<{cities}公安局{short_counties}分局/{roads}路派出所/{towns}办事处/{provinces}<教育厅/公安厅/财政厅/人大常委会/政协>>|ORG]
court: "[<{cities}中级/{cities}{counties}/{counties}/{provinces}高级>人民法院|ORG]"
state: "[{state_bodies}|ORG]"
party: "[<中共//><{provinces}/{cities}/{capitals}市/{provinces}><委/委/委/纪委/委宣传部/委组织部>|ORG]"
foreignstate: "[{countries}{foreign_bodies}|ORG]"
embassy: "[<中国/中国/{countries}>驻<{countries}大使馆/{countries}使馆/{foreign_cities}总领事馆>|ORG]"
delegation: "[{countries}<政府/议会/经贸/军事/体育/>代表团|ORG]"
society: "[<中国/中国/全国/国际/{provinces}/{cities}>{fields}<协会/学会/基金会/联合会/研究会/促进会>|ORG]"
institute: "[<中国科学院/中科院/中国/{provinces}/{capitals}/{universities}>{fields}<研究所/研究院/研究中心>|ORG]"
factory: "[<{capitals}/{short_cities}><第{zh 1-5}//><钢铁/机床/化肥/棉纺/汽车制造/制药/造船/啤酒/电机/水泥><厂/厂/总厂/公司/集团公司>|ORG]"
team: "[<{countries}/{countries}/{capitals}/{short_provinces}/{capitals}{two_character_names}><队/队/队/女队/男篮/女排/足球队>|ORG]"
media: "[{media_names}|ORG]"
named: "[{organisations}|ORG]"

# Products. Each of `good`'s patterns is filled from one line of `goods`.
prod: |
  14* [{good}|PRODUCT]
  5* [{products}|PRODUCT]
  [[{core}|ORG]<牌///><{model}/{two_character_names}/>{things}|PRODUCT]
  [{core}<云/智能/通//><ERP/CRM/OA系统/管理系统/收银系统/平台V{1-9}.0/{model}>|PRODUCT]
  <{soft}/{drug}>
good: |
  4* [MAKER|ORG]KIND
  3* [MAKER|ORG]< ////>{model}< ////>KIND
  3* [MAKER|ORG]< ////>{model}
  3* [MAKER|ORG]< /////>SERIES<{edition}/{edition}/>
  4* [MAKER|ORG]SERIES<{edition}//>KIND
  SERIES{edition}
  3* [MAKER|ORG]{core}<{edition}/{1-9}/><KIND/KIND/>
  [MAKER|ORG]{character}<{character}/{character}{character}><{model}/{edition}/KIND>
model: |
  4* {A-Z}<{1-9}/{1-9}0/{10-99}/{1-9}00/{100-9999}><{suffix}//>
  {A-Z}{1-9}{A-Z}{1-9}
  {A-Z}{A-Z}<-//>{10-999}<{A-Z}/>
  {A-Z}{A-Z}{A-Z}-{10-999}{A-Z}{A-Z}
edition: < />{1-16}<{suffix}/0//>
suffix: < /><Pro/Pro/Max/Plus/Ultra/SE/S/Pro+/Lite/mini/青春版/至尊版>
soft: "[{software}|PRODUCT]"
drug: "[{drugs}|PRODUCT]"
thing: "{things}"

# Job titles
title: |
  3* {boss}
  6* [<高级/资深//////>{functions}{ranks}|TITLE]
  2* [<经理/主任/主管/总监/店长/厂长/组长/副经理/副主任/副厂长/科长/处长>|TITLE]
  {job}
boss: "[{executives}|TITLE]"
post: "[{posts}|TITLE]"
job: |
  6* [{jobs}|TITLE]
  2* [<高级/资深/助理/首席/////>{specialities}工程师|TITLE]
  2* [{functions}<专员/助理/经理/顾问/主管>|TITLE]
  2* [{duties}<员/员/师/工/技师/队长/班长/组长/站长/主任>|TITLE]
  [<<卡车/大巴/校车/专车/吊车/代驾>司机/<煤矿/纺织/绿化/码头/流水线>工人/<内科/儿科/口腔/急诊/乡村>医生/<数学/音乐/体育/高中>教师>|TITLE]
official: "[{officials}|TITLE]"
leader: "[{leaders}|TITLE]"
dept: "{departments}"

# Dates and times
date: |
  12* [{year}年{1-12}月{1-31}日|DATE]
  5* [{1-12}月{1-31}<日/日/号>|DATE]
  4* [{year}-{01-12}-{01-31}|DATE]
  2* [{year}/{01-12}/{01-31}|DATE]
  [{year}/{1-12}/{1-31}|DATE]
  2* [{year}.<{01-12}.{01-31}/{1-12}.{1-31}>|DATE]
  2* [{year}年{01-12}月{01-31}日|DATE]
  [{year} 年 {1-12} 月 {1-31} 日|DATE]
  2* [<{spelled_year}年/{spelled_year}年/>{zh 1-12}月{zh 1-31}日|DATE]
  [<{10-26}年/今年/同年/次年/去年>{1-12}月{1-31}<日/号>|DATE]
year: <{2015-2027}/{2015-2027}/{1950-2030}>
spelled_year: <二〇/二〇/二零/二○/一九><一/二/二/九><〇/一/二/三/四/五/六/八/九>
weekday: <周/周/周/星期/礼拜><一/二/三/四/五/六/日/天/五>
day: |
  8* [<今天/明天/明天/后天/大后天/今日/明日/次日/明儿/当天/第二天>|DATE]
  6* [<下/本/这/下个/这个/下下///>{weekday}|DATE]
  3* [<下周/本周/这周/周末/这周末/下周末/本周末/下个星期/下礼拜/下个月/下月>|DATE]
  3* [<月底/月初/月末/月中/年底/年初/年前/年后/<这个/下个/本/下/{1-12}/{zh 1-12}>月<底/初/中旬/末/上旬/下旬>>|DATE]
  4* [<{1-12}月{1-31}<日/号/号/>/{zh 1-12}月{zh 1-31}<号/日>/<本月/下月/下个月/这个月>{1-31}<号/日>>|DATE]
  [<{1-31}号/{zh 2-31}号/{1-31}日>|DATE]
  2* [{holidays}|DATE]
  [<<腊月/正月/农历{zh 1-12}月><初{zh 1-10}/{zh 11-29}>/大年初{zh 1-8}/<{zh 3-10}/两/{2-30}><天/周/个月>后>|DATE]
past: |
  9* [<昨天/昨天/前天/今天/昨日/今日/大前天/当天/当日>|DATE]
  4* [<上/上/上个/上上/这/本/>{weekday}|DATE]
  3* [<上周/上个月/上月/上星期/上个礼拜/上周末/上个月底/上月初/上月底/上个月中旬/月初>|DATE]
  5* [<{1-12}月{1-31}<日/日/号>/{1-12}月{1-31}日/{zh 1-12}月{zh 1-31}<号/日>/<上月/上个月/本月>{1-28}<号/日>/{1-31}<日/号>>|DATE]
  [<{zh 3-10}/两/{2-30}/半><天/个月/年>前|DATE]
  [<去年/今年/>{holidays}|DATE]
  {date}
period: |
  5* [{year}年|DATE]
  4* [{year}年{1-12}月|DATE]
  4* [<今年/去年/明年/前年/后年/上个月/下个月/本月/这个月/上月/次月>|DATE]
  3* [<今年/去年/明年/{year}年//><上半年/下半年/<第/>{zh 1-4}季度/{1-12}月/{zh 1-12}月份/{1-12}月份/{1-12}月<底/初/中旬>/年底/年初>|DATE]
  2* [<今年/去年/明年/前年/{year}年><底/初/末/春天/夏天/秋天/冬天/春/秋季/前三季度/Q{1-4}>|DATE]
  2* [{year}<./->{01-12}|DATE]
  [<{spelled_year}年/{10-25}年{1-12}月/{year}年度/{year}财年/<上/本>年度/上世纪{5-9}0年代>|DATE]
  [<上/本/下/上个/下个/这个><季度/学期>|DATE]
daypart: <上午/上午/下午/下午/下午/晚上/晚上/早上/中午/凌晨/傍晚/早晨/夜里/清晨/半夜/晚/早>
hour: <{1-12}/{1-12}/{zh 3-12}/{zh 3-12}/两>
time: |
  9* [{daypart}{hour}点<半/半/整/钟/多/一刻/{10-59}分/{zh 10-55}/{zh 10-55}分/{10-59}///////>|TIME]
  3* [{hour}点<半/半/钟/多/{10-59}分/{zh 10-55}分//>|TIME]
  5* [<{0-23}/{00-23}>:<00/30/{00-59}>|TIME]
  2* [{00-23}:{00-59}:{00-59}|TIME]
  2* [{daypart}{1-12}<:/：><00/30/{00-59}>|TIME]
  3* [<{daypart}/>{0-23}<时/时/点><{00-59}分/>|TIME]
  2* [<上午/下午/晚上/早上/中午/傍晚/凌晨>|TIME]
  [<今晚/明早/昨晚/今早/明晚/当晚><{hour}点/{hour}点半/>|TIME]

# Money
money: |
  5* {price}
  3* {sum}
  4* [<人民币////><{1-99},{000-999}/{1-999},{000-999}.{00-99}/{1000-99999}/{1-99}000/{100-9999}.{00-99}>元<整/人民币//////>|MONEY]
  3* [<{zh 3-99}/两/{1-99}>万<元/块/块钱/多/多块/余元/{zh 1-9}/{zh 1-9}千/{zh 1-9}千元//>|MONEY]
  [<{1-60}<k/K/w/W>/{zh 2-9}十几万<元/>/十几万/几十万元/几千块>|MONEY]
  <{yen}/{forex}/{capital}>
price: |
  9* [<{1-99}/{10-999}/{1-99}9/{1-99}99/{1-99}0/{1-60}00>元|MONEY]
  5* [<{1-99}/{10-999}/{1-60}00><块/块/块钱/多块>|MONEY]
  3* [{0-299}.<{1-9}/9/{00-99}><元/元/块>|MONEY]
  4* [<{zh 3-99}/{zh 1-9}百/两百/{zh 1-9}千/两千/{zh 100-999}/两><块/块/块钱/元/多块/多元>|MONEY]
  2* [<{zh 1-9}/两><百{zh 1-9}/千{zh 1-9}/百/千/千多/百多>|MONEY]
  [<{zh 1-30}块{zh 1-9}<毛/>/{1-30}块{1-9}/{zh 1-9}毛<钱/>/{zh 2-9}十几<块/元>>|MONEY]
  2* [<¥/￥/¥ ><{1-9999}/{1-999}.{00-99}>|MONEY]
  [<{1-99}99/{1-60}00/{1-99}9>|MONEY]
sum: |
  6* [<人民币/////><{1-999}/{1-99}00/{1-999}.{1-99}/{1-9},{000-999}.{00-99}><万元/万元/亿元/万/亿>|MONEY]
  [<{zh 3-999}/两百/两千/{zh 1-9}千><万/万元/亿/亿元/多万元>|MONEY]
  [{1-999}<多万/余万元/万余元/多亿元/万元人民币/ 万元/ 亿元/万块>|MONEY]
yen: "[<¥/￥/RMB /RMB/CNY ><{1-999},{000-999}.{00-99}/{100-99999}.00/{100-99999}/{1-99},000><元///>|MONEY]"
forex: |
  4* [<{1-999}/{1-9999}/{1-99}.{1-9}/{zh 3-99}><万/亿//><美元/美元/美金/欧元/港元/港币/日元/英镑/韩元/澳元/泰铢>|MONEY]
  [<$/US$/USD /HK$/€/£/EUR ><{1-999}/{1-99},{000-999}/{1-999}.{00-99}>|MONEY]
twd: "[<NT${100-9999}/新台幣{1-99},{000-999}元/{1-999}0元/{1-99}萬元/台幣{zh 1-9}萬/{1-99}00塊>|MONEY]"
digit: <壹/贰/叁/肆/伍/陆/柒/捌/玖>
capital: "[<人民币/人民币/><{digit}<佰/拾/拾{digit}/>万<{digit}仟/{digit}仟{digit}佰/零{digit}佰/>/{digit}仟<{digit}佰/{digit}佰{digit}拾{digit}/>><元整/元整/圆整/元/元{digit}角{digit}分>|MONEY]"

# Not entities
phone: |
  10* 1{30-99}{00000000-99999999}
  <1{30-99} {0000-9999} {0000-9999}/1{30-99}-{0000-9999}-{0000-9999}/1{30-99}****{0000-9999}/+86 1{30-99}{00000000-99999999}>
  0{10-999}-{2000000-89999999}
id: "{110101-659004}{1950-2010}{01-12}{01-28}{000-999}<{0-9}/{0-9}/X>"
code: <{100000-999999999999}/{A-Z}{A-Z}{10000000-9999999999}/{2020-2026}{01-12}{01-28}{0000-9999}/{A-Z}{A-Z}-{2020-2026}-{001-999}>
zip: "{100000-859999}"
mail: "{pinyin_names}{1-999}@example.<com/cn>"
plate: <京/沪/粤/浙/苏/川/鲁>{A-Z}<·/>{A-Z}{1000-9999}
n: <{1-9}/{2-30}/{10-99}/{10-500}>
pct: <{1-99}%/{1-60}.{1-99}%/百分之{zh 1-99}>
dur: <{zh 3-10}/两/{2-15}/半/一><天/个月/年/年/个多月/个小时>
sep: |
  5* < / >
  4* ，
  2* <//>
  <,/；/  /、/, /。>
colon: "<：/：/：/:/: / />"
